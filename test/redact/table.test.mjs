import { execFileSync } from 'node:child_process';
import { createCipheriv } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { compilePatterns } from '../../src/redact/patterns.ts';
import { Redactor } from '../../src/redact/redactor.ts';
import { KEY, requirePrograms } from '../support/tvault.mjs';

const redactorFor = (secrets, { isGiven = true, shown, ...options } = {}) =>
  new Redactor(
    compilePatterns({ secrets: Object.entries(secrets).map(([name, value]) => ({ name, value, isGiven })), shown }),
    options,
  );
const text = (pieces) => Buffer.concat(pieces).toString();
const b64 = (value) => Buffer.from(value).toString('base64');

const FILLER = 'an ordinary line\n'.repeat(300);

/** Redacts the input whole, byte by byte, and amid other text, which must all agree. */
function redact(secrets, input, options) {
  const [whole, single, amid] = [1, 2, 3].map(() => redactorFor(secrets, options));
  const bytes = Buffer.from(input);
  const result = text([...whole.write(bytes), ...whole.end()]);
  expect(text([...[...bytes].flatMap((byte) => single.write(Buffer.of(byte))), ...single.end()])).toBe(result);
  expect(text([...amid.write(Buffer.from(FILLER + input + FILLER)), ...amid.end()])).toBe(FILLER + result + FILLER);
  return result;
}

const AWKWARD = `kite'"&lamp-4471`;
const BODY = [
  'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj',
  'MzEfYyjiWA4R4/M2bS1GB4t7NXp98C3SC6dVMvDuictGeurT8jNbvJZHtCSuYEvu',
  'Zq8xLw==',
];
const PEM = `-----BEGIN PRIVATE KEY-----\n${BODY.join('\n')}\n-----END PRIVATE KEY-----\n`;
const ACCOUNT = JSON.stringify(
  {
    type: 'service_account',
    private_key: PEM,
    client_secret: 'quiet-harbour-9',
    token_uri: 'https://oauth2.example.com/token',
  },
  null,
  2,
);

const b64url = (value) => Buffer.from(value).toString('base64url');
const TOKEN = 'Zq8xLw7NXp98C3SC6dVMvDuictGeurT8';
const JWT = `${b64url('{"alg":"HS256","typ":"JWT"}')}.${b64url('{"role":"service","iat":1700000000}')}.${TOKEN}`;
const PHRASE = 'velvet orbit canyon marble whisper tunnel falcon ember gravel lantern mosaic pepper quartz ripple';

describe('pieces of a given value', () => {
  test.for([
    ['twelve characters', KEY, KEY.slice(13, 25)],
    ['half of a short one', 'x7Kq2mZp9Lw4', 'q2mZp9'],
    ['twelve bytes in hex', KEY, Buffer.from(KEY.slice(13, 25)).toString('hex')],
    ['twelve bytes in base64', KEY, b64(KEY.slice(13, 25))],
    ["the secret part of a webhook's path", `https://hooks.example.com/services/T0001/B0002/${TOKEN}`, TOKEN],
    ['an item of a list', `${KEY},${TOKEN}`, TOKEN],
    ['the token after Bearer', `Bearer ${TOKEN}`, TOKEN],
    ['the password after a user', 'deploy:tall-oak-55', 'tall-oak-55'],
    ['a key without its prefix', `base64:${TOKEN}`, TOKEN],
    ['a secret in the JSON that it encodes', b64(JSON.stringify({ user: 'app', key: TOKEN })), TOKEN],
    ["a token's signature", JWT, TOKEN],
    ['four words of a phrase', PHRASE, 'marble whisper tunnel falcon'],
  ])('%s', ([, value, printed]) => {
    expect(redact({ S: value }, `< ${printed} >`)).toBe('< «vault:S» >');
    expect(redact({ S: value }, `< ${printed} >`, { isGiven: false })).toBe(`< ${printed} >`);
  });

  test('a short remainder after a frame or other output', () => {
    const [head, rest] = [TOKEN.slice(0, 27), TOKEN.slice(27)];
    expect(redact({ S: TOKEN }, `│ ${head} │\n│ ${rest} │`)).toBe('│ «vault:S» │\n│ «vault:S» │');
    expect(redact({ S: TOKEN }, `${head}warning: slow\n${rest}.`)).toBe('«vault:S»warning: slow\n«vault:S».');
    expect(redact({ S: TOKEN }, `< ${rest} >`)).toBe(`< ${rest} >`);
  });

  test('of a large value', () => {
    const large = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16))
      .update(Buffer.alloc(60_000))
      .toString('base64');
    for (const at of [1000, 20_001, 40_002, 60_003, 70_004]) {
      expect(redact({ S: large }, `< ${large.slice(at, at + 12)} >`)).toBe('< «vault:S» >');
      expect(redact({ S: large }, `< ${b64(large.slice(at, at + 24))} >`)).toBe('< «vault:S» >');
    }
  });

  test('never half a character, or a lone digit on the same line', () => {
    expect(redact({ S: 'Xk29fjq83zLm0PqRséTu7' }, 'Xk29fjq83zLm0PqRsè')).toBe('«vault:S»è');
    expect(redact({ S: TOKEN }, `{"k":"${TOKEN.slice(0, -1)}","n":8}`)).toBe('{"k":"«vault:S»","n":8}');
  });

  test('not what it shares with a plain value', () => {
    const [secret, publishable] = [`sk_test_51Hq7ZLk2Xw9Tb4Rm${TOKEN}`, 'pk_test_51Hq7ZLk2Xw9Tb4RmJd6Vn3Yc8Fs5Gp1Ke'];
    expect(redact({ S: secret }, `${publishable} ${TOKEN}`, { shown: [publishable] })).toBe(`${publishable} «vault:S»`);
  });

  test('on a screen that is laid out, a marker is as wide as what it hides', () => {
    const printed = `\x1b[?1049h|${TOKEN.slice(0, 24)}\r\n${TOKEN.slice(24)}|\x1b[?1049l`;
    expect(redact({ S: TOKEN }, printed, { isTerminal: true })).toBe(
      `\x1b[?1049h|${'«vault:S»'.padEnd(24)}\r\n«vault…»|\x1b[?1049l`,
    );
  });
});

describe('hidden', () => {
  test.for([
    ['the value', KEY, KEY],
    ['a 4-character value', 'q7!z', 'q7!z'],
    ['base64 from echo', KEY, b64(`${KEY}\n`)],
    ['base64 with padding', KEY, b64(KEY)],
    ['base64url', '???>>>~~~???', Buffer.from('???>>>~~~???').toString('base64url')],
    ['wrapped and indented base64', KEY, b64(KEY).replace(/.{7}(?=.)/g, '$&\r\n    ')],
    ['hex', KEY, Buffer.from(KEY).toString('hex')],
    [
      'a Buffer as Node prints it',
      KEY,
      Buffer.from(KEY)
        .toString('hex')
        .replace(/..(?=.)/g, '$& '),
    ],
    ['upper-case wrapped hex', KEY, Buffer.from(KEY).toString('hex').toUpperCase().replace(/.{60}/, '$&\n')],
    ['encodeURIComponent', AWKWARD, encodeURIComponent(AWKWARD)],
    ['a form', 'two words & ü*~', new URLSearchParams({ a: 'two words & ü*~' }).toString().slice(2)],
    ['lower-case percent', 'a/b+c=déjà', 'a%2fb%2bc%3dd%c3%a9j%c3%a0'],
    ["JavaScript's JSON", AWKWARD, JSON.stringify(AWKWARD).slice(1, -1)],
    ["Python's JSON", 'clé/🔑<1>', 'cl\\u00e9/\\ud83d\\udd11<1>'],
    ["Go's JSON", 'clé/🔑<1>', 'clé/🔑\\u003c1\\u003e'],
    ["PHP's JSON", 'clé/🔑<1>', 'cl\\u00e9\\/\\ud83d\\udd11<1>'],
    ["Python's HTML", AWKWARD, 'kite&#x27;&quot;&amp;lamp-4471'],
    ["Go's HTML", AWKWARD, 'kite&#39;&#34;&amp;lamp-4471'],
    ["PHP's HTML", AWKWARD, 'kite&#039;&quot;&amp;lamp-4471'],
    ['a key with CRLF', PEM, PEM.trim().replaceAll('\n', '\r\n')],
    ['an indented key', PEM, PEM.trim().replaceAll('\n', '\n    ')],
    ['a key after an unquoted echo', PEM, PEM.trim().replaceAll('\n', ' ')],
    ['one line of a key', PEM, BODY[1]],
    ["a URL's password", 'postgres://app:p%40ss-w0rd@db:5432/app', 'p%40ss-w0rd'],
    ["a URL's password, decoded", 'postgres://app:p%40ss-w0rd@db:5432/app', 'p@ss-w0rd'],
    ['a password in a list of hosts', 'mongodb://app:tall-oak-55@a:1,b:2/app?x=a@b', 'tall-oak-55'],
    ['a password in a connection string', 'Server=db;User=app;Password=tall-oak-55;', 'tall-oak-55'],
    ['a first, quoted password in a connection string', 'Password="two words9x";Server=db', 'two words9x'],
    ['a token in a query, decoded', 'https://h/x?token=Tok9DummyQ%2Bz', 'Tok9DummyQ+z'],
    ['a password with a bare @ and /', 'postgres://u:ab@cd/efDummy9@db/x', 'ab@cd/efDummy9'],
    ['a field inside a secret-like one', '{"secrets":{"db":"Tr0ub4dor-dummy"}}', 'Tr0ub4dor-dummy'],
    ['a short line with a password', 'admin:S3cr3t!pw#9\nbackup:hunter\n', 'backup:hunter'],
    ["base64 in PHP's JSON", '???>>>~~~???', b64('???>>>~~~???').replaceAll('/', '\\/')],
    [
      'a password of words with a random end',
      '{"password":"my_database_password_8f3a9c1d"}',
      'my_database_password_8f3a9c1d',
    ],
    ['a password with spaces and signs in INI', '[db]\npassword = my dog; has&fleas\nport = 1', 'my dog; has&fleas'],
    ['a password with spaces in XML', '<db><password>my dog has fleas</password></db>', 'my dog has fleas'],
    ['a short line under a secret-like name', '[db]\npin = 4711\nport = 1', 'pin = 4711'],
    ['a line that is random only in part', 'one\nlogin hunter22 at Xk29fjq83z\ntwo', 'login hunter22 at Xk29fjq83z'],
    [
      'a random field in a URL',
      '{"blob":"Xk29fj+q83zLm/0PqRs7Tu+Vw8/aZ1bY2c="}',
      'Xk29fj%2Bq83zLm%2F0PqRs7Tu%2BVw8%2FaZ1bY2c%3D',
    ],
    ['a field of a JSON value', ACCOUNT, 'quiet-harbour-9'],
    ['a line of a key in a JSON value', ACCOUNT, BODY[0]],
    ['a field of a multi-line value', '[default]\nregion = eu-west-1\nsecret_key = tall-oak-55\n', 'tall-oak-55'],
  ])('%s', ([, value, printed]) => {
    expect(redact({ S: value }, `< ${printed} >`)).toBe('< «vault:S» >');
  });

  test('base64 with 0 to 2 bytes on either side', () => {
    for (const before of ['', 'u', 'u:']) {
      for (const after of ['', ':', ':p']) {
        expect(redact({ KEY }, b64(before + KEY + after))).toMatch(/^.{0,3}«vault:KEY».{0,7}$/);
      }
    }
  });

  test('overlapping values, as their union', () => {
    expect(redact({ A: 'north-gate-77', B: '77-south-pier' }, 'north-gate-77-south-pier')).toBe('«vault:A»«vault:B»');
    expect(redact({ A: 'north', B: 'north-gate', C: 'th-g' }, '(north-gate north)')).toBe('(«vault:B» «vault:A»)');
    expect(redact({ A: 'zzzzzzzzzz' }, 'z'.repeat(99))).toBe('«vault:A»');
    expect(redact({ KEY }, KEY + KEY)).toBe('«vault:KEY»«vault:KEY»');
  });

  test('a value with colour codes inside, which are kept', () => {
    const printed = KEY.replace('live', '\x1b[01;31m\x1b[Klive\x1b[m\x1b[K');
    expect(redact({ KEY }, printed)).toBe('«vault:KEY»\x1b[01;31m\x1b[K\x1b[m\x1b[K');
  });

  test('a value that starts inside what looks like a colour code', () => {
    expect(redact({ S: '12mQx7Lp9Zk4Tw8Rb' }, '\x1b[12mQx7Lp9Zk4Tw8Rb')).toBe('\x1b[12m«vault:S»');
  });

  test.for([
    ['bash', '-xc', ': "$V"'],
    ['zsh', '-xc', ': "$V"'],
    ['bash', '-c', 'printf %q "$V"; declare -p V; echo "${V@Q}"'],
    ['zsh', '-c', 'printf %q "$V"; typeset -p V'],
    ['dash', '-c', 'set | grep -A1 ^V='],
  ])('as %s %s %s quotes it', ([shell, ...args], context) => {
    requirePrograms(context, shell);
    for (const value of [AWKWARD, `'lamp $x\\ \`y\`!''kite'`, 'lamp\tü\\kite']) {
      const printed = execFileSync('sh', ['-c', '"$@" 2>&1', 'sh', shell, ...args], {
        env: { PATH: process.env.PATH, LANG: 'C.UTF-8', V: value },
      });
      expect(redact({ V: value }, printed.toString())).not.toMatch(/kite|lamp/);
    }
  });
});

test.for([
  ['as it is', KEY],
  ['wrapped', KEY.replace(/.{10}/g, '$&\n')],
  ['in base64', b64(KEY)],
  ['in hex', Buffer.from(KEY).toString('hex')],
  [
    'as Node prints a Buffer',
    Buffer.from(KEY)
      .toString('hex')
      .replace(/..(?=.)/g, '$& '),
  ],
])('a value that was not given is hidden whole, %s', ([, printed]) => {
  for (let indent = 0; indent < 20; indent++) {
    const before = '.'.repeat(indent);
    expect(redact({ KEY }, `${before}${printed}.`, { isGiven: false })).toBe(`${before}«vault:KEY».`);
  }
});

test.for([' ', '=', '-eyJ', 'a.', '://', 'a:', '<ab>', '-----BEGIN A-----'])(
  'a large value of nothing but "%s" is taken apart in linear time',
  (unit) => {
    const value = `x y\nkey: ${unit.repeat(400_000 / unit.length)}a b\n${TOKEN}`;
    const redactor = redactorFor({ S: value });
    expect(text([...redactor.write(Buffer.from(TOKEN)), ...redactor.end()])).toBe('«vault:S»');
  },
);

describe('invariant 6: left alone', () => {
  test.for([
    [
      'the frame of other JSON',
      ACCOUNT,
      '{\n  "type": "service_account",\n  "token_uri": "https://oauth2.example.com/token"\n}\n',
    ],
    ['the frame of another key', PEM, '-----BEGIN PRIVATE KEY-----\nAAAAC3NzaC1lZDI1NTE5\n-----END PRIVATE KEY-----\n'],
    [
      'ordinary settings',
      '[default]\nregion = eu-west-1\nsecret_key = tall-oak-55\n',
      '[default]\nregion = eu-west-1\n',
    ],
    ['a stand-in password that is a common word', 'postgres://postgres:postgres@db/app', 'starting postgres'],
    ['options of a connection', 'mongodb://db/?authSource=orders&target_session_attrs=primary', 'orders primary'],
    ['fields that only sound secret', '{"author":"Jane Smith","language_code":"english"}', 'Jane Smith, in english'],
    ['a short value across two lines', '4711', '1147\n1148\n'],
    ["a provider's prefix", KEY, 'dummy_live_ dummy_live_Zk29sLq0Xw7NXp98C3SC6dVM'],
    ['eleven characters of a long part', KEY, KEY.slice(13, 24)],
    [
      'a header that other tokens share',
      JWT,
      `${JWT.split('.')[0]}.${b64url('{"sub":"someone else"}')}.Zk29sLq0Xw7NXp98`,
    ],
    [
      "a URL's host",
      'https://o4711:Xw7NXp98C3SC6dVM@a8f3k2q9z7x1m5.ingest.example.com/7',
      'a8f3k2q9z7x1m5.ingest.example.com',
    ],
    ['three words of a phrase', PHRASE, 'with velvet orbit canyon in it'],
    ['an unfinished colour code', KEY, 'text \x1b[38;5'],
  ])('%s', ([, value, printed]) => {
    expect(redact({ S: value }, printed)).toBe(printed);
  });

  test('10 MB of random bytes', () => {
    const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(10_000_000));
    const redactor = redactorFor({ KEY, PEM, ACCOUNT, AWKWARD, PIN: '4711' });
    expect(Buffer.concat([...redactor.write(noise), ...redactor.end()]).equals(noise)).toBe(true);
  });
});

describe('holding back', () => {
  test.for([
    [KEY, 8],
    ['twelve-chars', 3],
    ['four', 1],
  ])('silence lets out no more of %s than %i bytes, however often it falls', ([value, allowed]) => {
    const redactor = redactorFor({ S: value });
    const shown = [...Buffer.from(value)].flatMap((byte) => [
      ...redactor.write(Buffer.of(byte)),
      ...redactor.release(redactor.safeUntil),
    ]);
    expect(text(shown)).toBe(`${value.slice(0, allowed)}«vault:S»`);
  });

  test('the line end after a hidden form does not wait for more output', () => {
    const redactor = redactorFor({ S: 'twelve-chars' });
    expect(text([...redactor.write(Buffer.from(`${b64('twelve-chars')}\n`)), ...redactor.release()])).toBe(
      '«vault:S»\n',
    );
  });

  test('blank lines without end are not held without end', () => {
    const redactor = redactorFor({ KEY });
    const chunks = ['ordinary', ...Array(10).fill('\n'.repeat(1024 * 1024))];
    expect(text(chunks.flatMap((chunk) => redactor.write(Buffer.from(chunk))))).not.toBe('');
  });

  test('a stream that is cut off shows no more than silence would', () => {
    const redactor = redactorFor({ KEY });
    expect(text([...redactor.write(Buffer.from(KEY.slice(0, 20))), ...redactor.cutShort()])).toBe('dummy_li«vault:…»');
  });
});

test('values that are longer than a block, and much alike', () => {
  const secrets = Object.fromEntries(
    [...'abcdefghijkl'].map((letter) => [letter, `${letter}${'0123456789'.repeat(6000)}${letter}`]),
  );
  expect(redact(secrets, Object.values(secrets).join(' '))).toBe(
    Object.keys(secrets)
      .map((name) => `«vault:${name}»`)
      .join(' '),
  );
});
