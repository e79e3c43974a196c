// The hosts at which coding agents reach hosted models. A star stands for any text.
export const MODEL_HOSTS = `
  api.anthropic.com api.openai.com *.api.openai.com chatgpt.com generativelanguage.googleapis.com
  cloudcode-pa.googleapis.com *aiplatform.googleapis.com aiplatform.*.rep.googleapis.com bedrock-runtime*.amazonaws.com
  bedrock-mantle.*.api.aws aws-external-anthropic.*.api.aws *.openai.azure.com *.services.ai.azure.com
  *.cognitiveservices.azure.com *.githubcopilot.com models.github.ai openrouter.ai opencode.ai ai-gateway.vercel.sh
  gateway.ai.cloudflare.com api.deepseek.com api.mistral.ai codestral.mistral.ai api.x.ai api.groq.com api.cerebras.ai
  api.together.xyz api.together.ai api.fireworks.ai api.deepinfra.com api.cohere.com api.cohere.ai api.perplexity.ai
  api.moonshot.ai api.moonshot.cn api.kimi.com api.z.ai open.bigmodel.cn api.minimax.io dashscope*.aliyuncs.com
  portal.qwen.ai router.huggingface.co integrate.api.nvidia.com ollama.com api.cline.bot ampcode.com
`
  .trim()
  .split(/\s+/);
