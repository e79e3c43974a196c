// The table of known services. Where a vendor does not publish the form of its keys, that follows the rules of the secret
// scanners Gitleaks, Betterleaks and Kingfisher.
import type { Service } from './service.js';

const STAGE = '(?:PROD|PRODUCTION|LIVE|STAGING|PREVIEW|SANDBOX|TEST|DEV|DEVELOPMENT|LOCAL|CI)';

/** Only a stage or a number may be added to a name: another word can change its meaning, as AZURE_ and NEXT_PUBLIC_ do. */
const named = ({ source }: RegExp): RegExp => new RegExp(`^(?:${STAGE}_)?(?:${source})(?:_${STAGE})?(?:_\\d+)?$`);

const under = (domain: string, labels: string): string[] => labels.split(/\s+/).map((label) => `${label}.${domain}`);

export const SERVICES: readonly Service[] = [
  // Checked against the npm package openai. A bare `sk-` key is left alone, as many vendors' keys are kept under this name.
  // Its client for the standard WebSocket, which cannot set headers, offers the key as a subprotocol.
  {
    title: 'OpenAI',
    names: named(/OPENAI_(?:API_|ADMIN_)?KEY/),
    keys: [
      { value: /^(?<prefix>sk-(?:proj|svcacct|admin)-)[\w-]{40,}$/, shape: 'x{156}' },
      { value: /^(?<prefix>sk-)[A-Za-z\d]{20,32}T3BlbkFJ[A-Za-z\d]{20}$/, shape: 'x{32}T3BlbkFJx{20}' },
    ],
    hosts: ['api.openai.com', ...under('api.openai.com', 'us eu ae au ca gb in jp kr sg')],
    places: ['header:sec-websocket-protocol'],
    mints: [
      'POST /v1/organization/admin_api_keys',
      'POST /v1/organization/projects/*/service_accounts',
      'POST /v1/realtime/client_secrets',
      'POST /v1/realtime/sessions',
      'POST /v1/realtime/transcription_sessions',
      'POST /v1/realtime/translations/client_secrets',
      'POST /v1/chatkit/sessions',
      'POST /v1/webhook_endpoints',
      'POST /v1/organization/webhook_endpoints',
    ],
    hostVariables: ['OPENAI_BASE_URL'],
  },
  // Checked against the npm package @anthropic-ai/sdk. The prefixes `usr` and `svc`, of personal and service account keys, are as
  // other clients know them.
  {
    title: 'Anthropic',
    names: named(/ANTHROPIC_(?:API_|ADMIN_(?:API_)?)KEY/),
    keys: [{ value: /^(?<prefix>sk-ant-(?:api|admin|usr|svc)\d{0,2}-)[\w-]{40,}$/, shape: 'x{93}AA' }],
    hosts: ['api.anthropic.com'],
    mints: ['/v1/tunnels/*/reveal_token', '/v1/tunnels/*/rotate_token', 'POST /v1/organizations/webhooks'],
    hostVariables: ['ANTHROPIC_BASE_URL'],
  },
  // Checked against the npm package @google/genai. Keys for Maps and Firebase look the same, so the name must fit.
  {
    title: 'Google Gemini',
    names: named(/(?:GEMINI|GOOGLE(?:_GEMINI|_GENAI|_GENERATIVE_AI))_API_KEY/),
    keys: [
      { value: /^(?<prefix>AIza)[\w-]{35}$/, needsName: true, shape: 'x{35}' },
      { value: /^(?<prefix>AQ\.)[\w-]{40,}$/, needsName: true, shape: 'x{50}' },
    ],
    hosts: ['generativelanguage.googleapis.com'],
    places: ['query:key'],
    mints: ['POST /*/auth_tokens', 'POST /*/interactions/*/auth_tokens', 'POST /*/webhooks'],
    hostVariables: [
      'GOOGLE_GEMINI_BASE_URL',
      'GOOGLE_VERTEX_BASE_URL',
      'GOOGLE_GENAI_USE_VERTEXAI',
      'GOOGLE_GENAI_USE_ENTERPRISE',
    ],
  },
  // Checked against the npm package @mistralai/mistralai.
  {
    title: 'Mistral',
    names: named(/MISTRAL_API_KEY/),
    keys: [{ value: /^[A-Za-z\d]{32}$/, needsName: true, shape: 'x{32}' }],
    hosts: ['api.mistral.ai', 'api.eu.mistral.ai', 'api.us.mistral.ai'],
    mints: ['POST /v1/client/sessions', 'POST /v1/audio/sessions', '/v1/webhooks/*/signing-secret'],
  },
  // Checked against the npm package groq-sdk.
  {
    title: 'Groq',
    names: named(/GROQ_API_KEY/),
    keys: [{ value: /^(?<prefix>gsk_)[A-Za-z\d]{52}$/, shape: 'x{52}' }],
    hosts: ['api.groq.com'],
    hostVariables: ['GROQ_BASE_URL'],
  },
  // Checked against xAI's documentation and its Python SDK. The wildcard stands for its regions.
  {
    title: 'xAI',
    names: named(/XAI_API_KEY/),
    keys: [{ value: /^(?<prefix>xai-)\w{70,120}$/, shape: 'x{80}' }],
    hosts: ['api.x.ai', '*.api.x.ai'],
    mints: ['POST /v1/realtime/client_secrets'],
  },
  // Checked against the npm package @openrouter/sdk.
  {
    title: 'OpenRouter',
    names: named(/OPENROUTER_API_KEY/),
    keys: [{ value: /^(?<prefix>sk-or-v1-)[\da-f]{64}$/, shape: 'x{64}' }],
    hosts: ['openrouter.ai/api', 'eu.openrouter.ai/api', 'us.openrouter.ai/api'],
    mints: ['POST /api/v1/keys', 'POST /api/v1/auth/keys'],
    hostVariables: ['OPENROUTER_BASE_URL'],
  },
  // Checked against the npm package cohere-ai, Cohere's Python SDK and its documentation.
  {
    title: 'Cohere',
    names: named(/(?:CO|COHERE)_API_KEY/),
    keys: [{ value: /^[A-Za-z\d]{40}$/, needsName: true, shape: 'x{40}' }],
    hosts: ['api.cohere.com', 'api.cohere.ai'],
    hostVariables: ['CO_API_URL'],
  },
  // Checked against Perplexity's documentation and the npm package @perplexity-ai/perplexity_ai.
  {
    title: 'Perplexity',
    names: named(/(?:PERPLEXITY|PPLX)_API_KEY/),
    keys: [{ value: /^(?<prefix>pplx-)[A-Za-z\d]{40,}$/, shape: 'x{48}' }],
    hosts: ['api.perplexity.ai'],
    mints: ['POST /generate_auth_token'],
    hostVariables: ['PERPLEXITY_BASE_URL'],
  },
  // Checked against DeepSeek's documentation.
  {
    title: 'DeepSeek',
    names: named(/DEEPSEEK_API_KEY/),
    keys: [{ value: /^(?<prefix>sk-)[\da-f]{32}$/, needsName: true, shape: 'x{32}' }],
    hosts: ['api.deepseek.com'],
  },
  // Checked against the npm package together-ai. Dedicated models are served at api-inference.
  {
    title: 'Together',
    names: named(/TOGETHER(?:_?AI)?_API_KEY/),
    keys: [{ value: /^(?<prefix>tgp_v1_)[\w-]{43}$/, shape: 'x{43}' }],
    hosts: ['api.together.ai', 'api.together.xyz', 'api-inference.together.ai'],
    hostVariables: ['TOGETHER_BASE_URL', 'TOGETHER_API_BASE_URL'],
  },
  // Checked against Fireworks' Python SDK, which gives no length for a key, so the name must fit.
  {
    title: 'Fireworks',
    names: named(/FIREWORKS_API_KEY/),
    keys: [{ value: /^(?<prefix>fw_)\w{16,}$/, needsName: true, shape: 'x{32}' }],
    hosts: ['api.fireworks.ai'],
    mints: ['POST /v1/accounts/*/users/*/apiKeys'],
    hostVariables: ['FIREWORKS_BASE_URL'],
  },
  // Checked against the npm package @cerebras/cerebras_cloud_sdk.
  {
    title: 'Cerebras',
    names: named(/CEREBRAS_API_KEY/),
    keys: [{ value: /^(?<prefix>csk-)[a-z\d]{48}$/, shape: 'x{48}' }],
    hosts: ['api.cerebras.ai'],
    hostVariables: ['CEREBRAS_BASE_URL'],
  },
  // Checked against the npm package replicate.
  {
    title: 'Replicate',
    names: named(/REPLICATE_API_(?:TOKEN|KEY)/),
    keys: [{ value: /^(?<prefix>r8_)[\w-]{37}$/, shape: 'x{37}' }],
    hosts: ['api.replicate.com'],
    mints: ['GET /v1/webhooks/default/secret'],
  },
  // Checked against the npm package @elevenlabs/elevenlabs-js. Its WebSockets spell the key's field in two ways.
  {
    title: 'ElevenLabs',
    names: named(/ELEVEN_?LABS_(?:XI_)?API_KEY/),
    keys: [{ value: /^(?<prefix>sk_)[\da-f]{48}$/, needsName: true, shape: 'x{48}' }],
    hosts: under('elevenlabs.io', 'api api.us api.eu.residency api.in.residency api.sg.residency'),
    places: ['frame:xi-api-key', 'frame:xi_api_key'],
    mints: [
      'POST /v1/service-accounts',
      'POST /v1/single-use-token',
      'POST /v1/workspace/webhooks',
      '/v1/convai/conversation/get-signed-url',
      '/v1/convai/conversation/token',
      '/v1/convai/realtime/client_secrets',
    ],
  },
  // Checked against Deepgram's documentation and the npm package @deepgram/sdk. A WebSocket client that cannot set headers
  // offers the key as a subprotocol.
  {
    title: 'Deepgram',
    names: named(/DEEPGRAM_API_KEY/),
    keys: [{ value: /^[\da-f]{40}$/, needsName: true, shape: 'x{40}' }],
    hosts: under('deepgram.com', 'api agent api.eu api.au api.in'),
    places: ['header:sec-websocket-protocol'],
    mints: [
      'POST /v1/auth/grant',
      'POST /v1/projects/*/keys',
      'POST /v1/projects/*/self-hosted/distribution/credentials',
    ],
  },
  // Checked against the Python package huggingface_hub. Spaces and dedicated endpoints are left out, as they run customers'
  // code. Xet's short-lived tokens are not held, as every download asks for one.
  {
    title: 'Hugging Face',
    names: named(/HF_TOKEN|HUGGING_?FACE_(?:HUB_|API_)?(?:TOKEN|KEY)/),
    keys: [{ value: /^(?<prefix>hf_)[A-Za-z\d]{34}$/, shape: 'x{34}' }],
    hosts: [
      'huggingface.co',
      ...under('huggingface.co', 'router api-inference datasets-server'),
      'endpoints.huggingface.co/api',
      'api.endpoints.huggingface.cloud',
    ],
    mints: ['/api/settings/webhooks'],
    hostVariables: ['HF_ENDPOINT', 'HF_INFERENCE_ENDPOINT'],
  },
  // Checked against the npm package @tavily/core.
  {
    title: 'Tavily',
    names: named(/TAVILY_API_KEY/),
    keys: [{ value: /^(?<prefix>tvly-)[\w-]{20,}$/, shape: 'x{32}' }],
    hosts: ['api.tavily.com'],
  },
  // Checked against Octokit's list of endpoints, go-gh and GitHub's changelog. Git sends the token to github.com itself, and
  // an installation's token may be a JWT.
  {
    title: 'GitHub',
    names: named(/(?:GH|GITHUB)_(?:TOKEN|PAT|(?:PERSONAL_)?ACCESS_TOKEN)/),
    keys: [
      { value: /^(?<prefix>gh[pou]_)[A-Za-z\d]{36,}$/, shape: 'x{36}' },
      { value: /^(?<prefix>ghs_)[\w.-]{36,}$/, shape: 'x{36}' },
      { value: /^(?<prefix>github_pat_)\w{82,}$/, shape: 'x{22}_x{59}' },
    ],
    hosts: [
      'api.github.com',
      'uploads.github.com',
      'github.com',
      ...under('pkg.github.com', 'npm maven nuget rubygems'),
    ],
    mints: [
      'POST /user/keys',
      'POST /user/gpg_keys',
      'POST /user/ssh_signing_keys',
      'POST /app/installations/*/access_tokens',
      'POST /app-manifests/*/conversions',
      // A repository is also reached by its number.
      ...['/repos/*/*', '/repositories/*'].map((repository) => `POST ${repository}/keys`),
      ...['/repos/*/*', '/repositories/*', '/orgs/*'].flatMap((owner) =>
        ['registration-token', 'remove-token', 'generate-jitconfig'].map(
          (action) => `POST ${owner}/actions/runners/${action}`,
        ),
      ),
    ],
    hostVariables: ['GH_HOST'],
  },
  // Checked against GitLab's documentation and the Python package python-gitlab. A self-managed server's tokens look the same.
  {
    title: 'GitLab',
    names: named(/GITLAB_(?:(?:PRIVATE_|API_|(?:PERSONAL_)?ACCESS_)?TOKEN|PAT)/),
    keys: [{ value: /^(?<prefix>glpat-)[\w.-]{20,}$/, shape: 'x{32}' }],
    hosts: ['gitlab.com'],
    mints: [
      'POST /api/v4/personal_access_tokens',
      'POST /api/v4/user/personal_access_tokens',
      'POST /api/v4/user/keys',
      'POST /api/v4/user/gpg_keys',
      'POST /api/v4/user/runners',
      'POST /api/v4/users/*/personal_access_tokens',
      'POST /api/v4/users/*/impersonation_tokens',
      'POST /api/v4/users/*/keys',
      'POST /api/v4/users/*/gpg_keys',
      'POST /api/v4/service_accounts',
      'POST /api/v4/applications',
      'POST /api/v4/runners',
      '/api/v4/projects/*/triggers',
      'POST /api/v4/projects/*/deploy_keys',
      ...['projects', 'groups'].flatMap((owner) =>
        ['access_tokens', 'deploy_tokens', 'service_accounts'].map((kind) => `POST /api/v4/${owner}/*/${kind}`),
      ),
    ],
    hostVariables: ['GITLAB_URL', 'GITLAB_HOST', 'GL_HOST', 'CI_SERVER_URL'],
  },
  // Checked against the npm package stripe. Other vendors use these prefixes too, so only a key of Stripe's present length is
  // known without its name.
  {
    title: 'Stripe',
    names: named(/STRIPE_(?:(?:LIVE|TEST)_)?(?:SECRET|(?:SECRET_|API_|RESTRICTED_)?KEY)/),
    keys: [
      { value: /^(?<prefix>[sr]k_(?:live|test)_)[A-Za-z\d]{99}$/, shape: 'x{99}' },
      { value: /^(?<prefix>[sr]k_(?:live|test)_)[A-Za-z\d]{24,}$/, needsName: true, shape: 'x{99}' },
    ],
    hosts: under('stripe.com', 'api files connect meter-events'),
    mints: [
      'POST /v1/ephemeral_keys',
      'POST /v1/terminal/connection_tokens',
      'POST /v1/accounts/*/login_links',
      'POST /v1/account_sessions',
      'POST /v1/account_links',
      'POST /v2/core/account_links',
      'POST /v1/customer_sessions',
      'POST /v1/webhook_endpoints',
      'POST /v2/core/event_destinations',
      'POST /v2/billing/meter_event_session',
      'GET /v1/apps/secrets/find',
    ],
  },
  // Checked against the npm package @slack/web-api, which repeats a token that is given for one call in the body.
  {
    title: 'Slack',
    names: named(/SLACK_(?:BOT_|USER_|APP_|API_)?TOKEN/),
    keys: [
      { value: /^(?<prefix>xox[bp]-)\d{8,14}-[A-Za-z\d-]{18,}$/, shape: 'd{13}-d{13}-x{32}' },
      { value: /^(?<prefix>xapp-)\d-[A-Z\d]+-\d+-[a-z\d]+$/, shape: '1-Ad{10}-d{13}-x{64}' },
    ],
    hosts: ['slack.com/api', 'files.slack.com'],
    places: ['body:token'],
    mints: [
      '/api/oauth.v2.exchange',
      '/api/oauth.v2.beginShortTokenRotation',
      '/api/tooling.tokens.rotate',
      '/api/apps.manifest.create',
      '/api/apps.auth.external.get',
    ],
  },
  // Checked against Telegram's Bot API documentation and the npm package grammy. The API takes the token only in the path. A
  // handle's leading number is not the bot's id.
  {
    title: 'Telegram',
    names: named(/TELEGRAM_(?:BOT_|API_)?TOKEN/),
    keys: [{ value: /^\d{5,16}:A[\w-]{34}$/, shape: 'd{10}:AAx{33}' }],
    hosts: ['api.telegram.org'],
    places: ['path'],
    mints: ['/*/getManagedBotToken', '/*/replaceManagedBotToken'],
  },
  // Checked against Discord's documentation. The wildcard stands for the gateway, where each session is told its own host for
  // resuming. A webhook comes with its token, so reading one is held too. Editing one is not, as a bot edits its replies under
  // the same path.
  {
    title: 'Discord',
    names: named(/DISCORD_(?:BOT_|API_)?TOKEN/),
    keys: [
      {
        value: /^[\w-]{23,28}\.[\w-]{6,7}\.[\w-]{27,}$/,
        needsName: true,
        shape: 'MTAwMDAwMDAwMDAwMDAwMDAw.Gd{5}.x{38}',
      },
    ],
    hosts: ['discord.com/api', '*.discord.gg'],
    places: ['frame:d.token'],
    mints: ['/api', '/api/*'].flatMap((api) => [
      `${api}/channels/*/webhooks`,
      `${api}/guilds/*/webhooks`,
      `GET ${api}/webhooks`,
    ]),
  },
  // Checked against the npm package twilio. The wildcards stand for its regions. The token also signs webhooks, which a command
  // cannot verify with a handle. An API key's secret is left out, as it signs access tokens.
  {
    title: 'Twilio',
    names: named(/TWILIO_(?:AUTH_)?TOKEN/),
    keys: [{ value: /^[\da-f]{32}$/, needsName: true, shape: 'x{32}' }],
    hosts: under(
      'twilio.com',
      `api accounts bulkexports chat content conversations events flex-api frontline-api iam insights intelligence
      ip-messaging knowledge lookups marketplace memory messaging monitor notify numbers oauth preview preview-iam pricing
      proxy routes serverless studio supersim sync taskrouter trunking trusthub verify video voice webhooks wireless
      *.us1 *.au1 *.ie1`,
    ),
    mints: [
      '/2010-04-01/Accounts.json',
      'POST /2010-04-01/Accounts/*/Keys',
      'POST /2010-04-01/Accounts/*/SigningKeys',
      'POST /2010-04-01/Accounts/*/Tokens',
      'POST /v1/Keys',
      'POST /v1/AuthTokens',
      'POST /v1/Credentials/PublicKeys',
      'POST /v1/Webhooks/SharedKeys',
      'POST /v2/Services/*/AccessTokens',
    ],
  },
  // Checked against SendGrid's OpenAPI files and the npm package @sendgrid/client, which warns of a key without `SG.`.
  {
    title: 'SendGrid',
    names: named(/SENDGRID_API_KEY/),
    keys: [{ value: /^(?<prefix>SG\.)[\w-]{22}\.[\w-]{43}$/, shape: 'x{22}.x{43}' }],
    hosts: ['api.sendgrid.com', 'api.eu.sendgrid.com'],
    mints: [
      'POST /v3/api_keys',
      'POST /v3/teammates',
      'POST /v3/subusers',
      'POST /v3/sso',
      'POST /v3/partners/accounts/*/sso',
    ],
  },
  // Checked against the npm package resend, which gives no length for a key, so the name must fit. A webhook's record shows its
  // signing secret.
  {
    title: 'Resend',
    names: named(/RESEND_API_KEY/),
    keys: [{ value: /^(?<prefix>re_)\w{20,}$/, needsName: true, shape: 'x{8}_x{32}' }],
    hosts: ['api.resend.com'],
    mints: ['POST /api-keys', 'POST /webhooks', 'GET /webhooks/*'],
    hostVariables: ['RESEND_BASE_URL'],
  },
  // Checked against the npm package postmark. A token is a UUID, too short in each part for a shape. A server's record lists
  // its tokens, so reading one is held.
  {
    title: 'Postmark',
    names: named(/POSTMARK_(?:SERVER_|ACCOUNT_)?(?:API_KEY|(?:API_)?TOKEN)/),
    keys: [{ value: /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/, needsName: true }],
    hosts: ['api.postmarkapp.com'],
    places: ['header:x-postmark-account-token'],
    mints: ['/server', '/servers'],
  },
  // Checked against the npm package mailgun.js and Mailgun's PHP SDK. Its webhook signing keys look the same, so the name must
  // fit.
  {
    title: 'Mailgun',
    names: named(/MAILGUN_(?:API|SENDING)_KEY/),
    keys: [
      { value: /^(?<prefix>key-)[a-z\d]{32}$/, needsName: true, shape: 'x{32}' },
      { value: /^[\da-f]{32}-[\da-f]{8}-[\da-f]{8}$/, needsName: true, shape: 'x{32}-x{8}-x{8}' },
    ],
    hosts: ['api.mailgun.net', 'api.eu.mailgun.net'],
    mints: [
      'POST /v1/keys',
      'POST /v3/domains/*/credentials',
      'PUT /v3/domains/*/credentials',
      '/v5/accounts/http_signing_key',
    ],
  },
  // Checked against Cloudflare's documentation and the npm packages cloudflare and wrangler. Its older keys have no prefix. The
  // upload token of Pages is not held, as every deployment asks for one.
  {
    title: 'Cloudflare',
    names: named(/(?:CLOUDFLARE|CF)_API_(?:TOKEN|KEY)/),
    keys: [
      { value: /^(?<prefix>cf(?:ut|at|k)_)[A-Za-z\d]{40,}$/, shape: 'x{48}' },
      { value: /^[\w-]{40}$/, needsName: true, shape: 'x{40}' },
      { value: /^[\da-f]{37,45}$/, needsName: true, shape: 'x{37}' },
    ],
    hosts: ['api.cloudflare.com'],
    mints: [
      'POST /client/v4/user/tokens',
      'PUT /client/v4/user/tokens/*/value',
      'POST /client/v4/accounts/*/tokens',
      'PUT /client/v4/accounts/*/tokens/*/value',
      'POST /client/v4/*/*/access/service_tokens',
      'POST /client/v4/accounts/*/r2/temp-access-credentials',
      'POST /client/v4/accounts/*/calls/turn_keys',
      'POST /client/v4/accounts/*/stream/keys',
      '/client/v4/accounts/*/images/v1/keys',
      '/client/v4/accounts/*/cfd_tunnel/*/token',
      '/client/v4/accounts/*/warp_connector/*/token',
      'POST /client/v4/accounts/*/oauth_clients',
      '/client/v4/accounts/*/challenges/widgets',
      '/client/v4/accounts/*/stream/webhook',
      'POST /client/v4/accounts/*/containers/registries/*/credentials',
      'POST /client/v4/accounts/*/mnm/vpc-flows/token',
      'POST /client/v4/accounts/*/moq/relays/*/tokens',
    ],
    hostVariables: [
      'CLOUDFLARE_BASE_URL',
      'CLOUDFLARE_API_BASE_URL',
      'CF_API_BASE_URL',
      'CLOUDFLARE_COMPLIANCE_REGION',
    ],
  },
  // Checked against the npm package @vercel/sdk. Each endpoint has its own version, for which the first `*` stands.
  {
    title: 'Vercel',
    names: named(/VERCEL_(?:API_|ACCESS_)?TOKEN/),
    keys: [
      { value: /^(?<prefix>vc[pia]_)[\w-]{56}$/, shape: 'x{56}' },
      { value: /^[A-Za-z\d]{24}$/, needsName: true },
    ],
    hosts: ['api.vercel.com'],
    mints: [
      'POST /*/user/tokens',
      'POST /api-keys',
      'POST /*/projects/*/token',
      '/*/projects/*/protection-bypass',
      '/*/projects/*/feature-flags/sdk-keys',
      '/aliases/*/protection-bypass',
      '/*/global-config/*/token',
      '/*/global-config/*/tokens',
      'POST /*/installations/*/credentials/rotate',
      'POST /*/kms/issuers/*/sign/token',
      'POST /*/webhooks',
      '/*/registrar/domains/*/auth-code',
    ],
  },
  // Checked against Netlify's notice of its token format and the npm packages netlify and @netlify/open-api.
  {
    title: 'Netlify',
    names: named(/NETLIFY_(?:AUTH_|API_|ACCESS_)?TOKEN/),
    keys: [
      { value: /^(?<prefix>nf[pcoub]_)[A-Za-z\d]{36}$/, shape: 'x{36}' },
      { value: /^(?:[\w-]{43}|[\da-f]{64})$/, needsName: true, shape: 'x{43}' },
    ],
    hosts: ['api.netlify.com'],
    mints: [
      'POST /api/v1/oauth/tickets',
      'POST /api/v1/deploy_keys',
      '/api/v1/sites/*/build_hooks',
      '/api/v1/sites/*/dev_server_hooks',
      '/api/v1/sites/*/agent_runner_hooks',
      '/api/v1/sites/*/database',
      '/api/v1/sites/*/ai-gateway/token',
      '/api/v1/accounts/*/ai-gateway/token',
    ],
    hostVariables: ['NETLIFY_API_URL'],
  },
  // Checked against godo and doctl, DigitalOcean's own clients. A database's record shows its password, so reading one is held.
  {
    title: 'DigitalOcean',
    names: named(/DIGITAL_?OCEAN_(?:ACCESS_|API_)?TOKEN/),
    keys: [{ value: /^(?<prefix>do[po]_v1_)[\da-f]{64}$/, shape: 'x{64}' }],
    hosts: ['api.digitalocean.com', 'inference.do-ai.run'],
    mints: [
      'POST /v2/account/keys',
      'POST /v2/spaces/keys',
      '/v2/registry/docker-credentials',
      '/v2/registries/*/docker-credentials',
      '/v2/kubernetes/clusters/*/kubeconfig',
      '/v2/kubernetes/clusters/*/credentials',
      '/v2/databases',
      '/v2/vector-databases/*/credentials',
      '/v2/apps/*/components/*/reset_password',
      'POST /v2/dedicated-inferences/*/tokens',
      '/v2/functions/namespaces/*/keys',
      '/v2/gen-ai/agents/*/api_keys',
    ],
    hostVariables: ['DIGITALOCEAN_API_URL'],
  },
  // Checked against Sentry's documentation and the source of sentry-cli. An organization's token holds its slug and server, which
  // no handle can, so it has no shape and the command must be told the organization.
  {
    title: 'Sentry',
    names: named(/SENTRY_AUTH_TOKEN/),
    keys: [
      { value: /^(?<prefix>sntryu_)[\da-f]{64}$/, shape: 'x{64}' },
      { value: /^sntrys_[A-Za-z\d+/=]+_[A-Za-z\d+/]{43}$/ },
      { value: /^[\da-f]{64}$/, needsName: true, shape: 'x{64}' },
    ],
    hosts: ['sentry.io/api', 'us.sentry.io/api', 'de.sentry.io/api'],
    mints: ['/api/0/projects/*/*/hooks'],
    hostVariables: ['SENTRY_URL'],
  },
  // Checked against Datadog's API clients, datadog-ci, dd-trace and the Agent's check of keys. The Agent's own intake hosts are
  // left out. Listing keys can show them, so every method is held.
  {
    title: 'Datadog',
    names: named(/(?:DD|DATADOG)_(?:API|APP|APPLICATION)_KEY/),
    keys: [
      { value: /^(?<prefix>ddapp_)[A-Za-z\d]{34}$/, shape: 'x{34}' },
      { value: /^[\da-f]{32}$/, needsName: true, shape: 'x{32}' },
      { value: /^[A-Za-z\d]{40}$/, needsName: true, shape: 'x{40}' },
    ],
    hosts: [
      ...[
        'datadoghq.com',
        ...under('datadoghq.com', 'us3 us5 ap1 ap2 uk1'),
        'datadoghq.eu',
        'ddog-gov.com',
        'us2.ddog-gov.com',
      ].flatMap((site) =>
        under(
          site,
          `api http-intake.logs event-management-intake sourcemap-intake ci-intake citestcycle-intake citestcov-intake
          llmobs-intake instrumentation-telemetry-intake`,
        ),
      ),
      '*.oncall.datadoghq.com',
      '*.oncall.datadoghq.eu',
      'browser-intake-datadoghq.eu',
      ...['', 'us3-', 'us5-', 'ap1-', 'ap2-'].map((site) => `browser-intake-${site}datadoghq.com`),
    ],
    mints: [
      '/api/v1/api_key',
      '/api/v1/application_key',
      'POST /api/v1/org',
      '/api/v2/api_keys',
      '/api/v2/application_keys',
      '/api/v2/current_user/application_keys',
      '/api/v2/personal_access_tokens',
      '/api/v2/service_accounts/*/application_keys',
      '/api/v2/service_accounts/*/access_tokens',
    ],
  },
  // Checked against the npm package @linear/sdk. Every call goes to one GraphQL path, so none can be singled out.
  {
    title: 'Linear',
    names: named(/LINEAR_API_KEY/),
    keys: [{ value: /^(?<prefix>lin_api_)[A-Za-z\d]{40}$/, shape: 'x{40}' }],
    hosts: ['api.linear.app'],
  },
  // Checked against the npm package @notionhq/client. Its older `secret_` prefix says too little without the name.
  {
    title: 'Notion',
    names: named(/NOTION_(?:API_KEY|(?:API_|INTEGRATION_)?TOKEN)/),
    keys: [
      { value: /^(?<prefix>ntn_)[A-Za-z\d]{40,}$/, shape: 'd{11}x{35}' },
      { value: /^(?<prefix>secret_)[A-Za-z\d]{43}$/, needsName: true, shape: 'x{43}' },
    ],
    hosts: ['api.notion.com'],
  },
  // Checked against npm's documentation and the npm package npm-profile.
  {
    title: 'npm',
    names: named(/NPM_(?:AUTH_|ACCESS_)?TOKEN/),
    keys: [{ value: /^(?<prefix>npm_)[A-Za-z\d]{36}$/, shape: 'x{36}' }],
    hosts: ['registry.npmjs.org'],
    mints: ['POST /-/npm/v1/tokens', 'POST /-/v1/login', 'PUT /-/user'],
    hostVariables: ['NPM_CONFIG_REGISTRY', 'npm_config_registry'],
  },
  // Checked against the npm package airtable and Airtable's forum, which names the host for attachments.
  {
    title: 'Airtable',
    names: named(/AIRTABLE_(?:API_KEY|PAT|(?:API_|(?:PERSONAL_)?ACCESS_)?TOKEN)/),
    keys: [{ value: /^(?<prefix>pat)[A-Za-z\d]{14}\.[\da-f]{64}$/, shape: 'x{14}.x{64}' }],
    hosts: ['api.airtable.com', 'content.airtable.com'],
    mints: ['POST /v0/bases/*/webhooks'],
    hostVariables: ['AIRTABLE_ENDPOINT_URL'],
  },
];
