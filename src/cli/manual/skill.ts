// What `tvault setup` teaches a coding agent: the guide of `help agent`, as a skill.
import { AGENT_GUIDE } from './agent-guide.js';

export const SKILL_MARK = '<!-- Written by `tvault setup`, which also replaces and removes it. -->';

const { purpose, loop, avoid, errors } = AGENT_GUIDE;

export const SKILL = `---
name: tvault
description: This user's API keys, passwords and .env values are in tvault. Use when a command needs a secret or an environment variable, a key is missing, or output has a «vault:NAME» marker.
---

${SKILL_MARK}

${purpose}

${loop.map(({ step, why, commands }, at) => `${at + 1}. **${step}.** ${why}\n${commands.map((command) => `   - \`${command}\`\n`).join('')}`).join('')}
Avoid:

${avoid.map((text) => `- ${text}\n`).join('')}
Errors:

${Object.entries(errors)
  .map(([code, text]) => `- ${code}: ${text}\n`)
  .join('')}`;
