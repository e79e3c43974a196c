import { fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Secret } from '../redact/forms.js';
import { ignoresHangup } from '../system/launch.js';
import { isWindows } from '../system/platform.js';
import { foregroundGroupOf, openPty } from '../system/terminal.js';
import { Channel } from './channel.js';
import { type Command, type Ending, wasInterrupted, withoutHidden } from './child.js';
import { startDirectly, TerminalMirror } from './direct.js';
import { withGuestInput } from './guest-input.js';
import { RedactedOutput } from './output.js';
import { startInSession } from './session.js';
import { type Job, SignalRelay } from './signals.js';

export interface Outcome {
  readonly ending: Ending;
  /** stdout's first, then stderr's if that leads elsewhere. None if there was nothing to hide. */
  readonly outputs: readonly RedactedOutput[];
}

/** Runs a command on tvault's own standard streams with `hidden` redacted. It resolves when all output is written. */
export async function runCommand(command: Command, hidden: readonly Secret[]): Promise<Outcome> {
  if (isWindows) return (await import('./windows.js')).runOnWindows(command, hidden);
  // One channel for both streams keeps their order.
  const targets = hidden.length === 0 && !command.isConfined ? [] : leadToSamePlace(1, 2) ? [1] : [1, 2];
  const channels = targets.map((fd) => {
    const output = new RedactedOutput(fd, hidden);
    return new Channel(output, isatty(fd) ? openPty() : undefined);
  });

  const relay = new SignalRelay();
  let job: Job | undefined;
  let ending: Ending | undefined;
  try {
    // A command that lasts will probably write, so the redactors get ready while it starts.
    const prepare = (): void => channels.forEach(({ output }) => void output.makeRedactor());
    ending = await relay.during(() => (job = start(command, channels, relay)), prepare);
    return { ending, outputs: channels.map(({ output }) => output) };
  } catch (failure) {
    throw withoutHidden(failure, hidden);
  } finally {
    await Promise.all(channels.map((channel) => channel.finish(ending !== undefined && wasInterrupted(ending))));
    job?.close();
  }
}

function start(command: Command, channels: readonly Channel<RedactedOutput>[], relay: SignalRelay): Job {
  const [stdout, stderr = stdout] = channels;
  const outputs = [stdout?.childEnd ?? 1, stderr?.childEnd ?? 2] as const;
  for (const channel of channels) channel.onOutput = () => relay.watch();

  const onTerminal = channels.find(({ pty }) => pty);
  const withInput = (begin: (input: number) => Job): Job => (command.isConfined ? withGuestInput(begin) : begin(0));
  if (!onTerminal?.pty) return withInput((input) => startDirectly(keepIgnoringHangup(command), [input, ...outputs]));
  // In a pipeline, the keyboard is not this command's to take.
  const feedsPipeline = fstatSync(1).isFIFO() || fstatSync(1).isSocket();
  if (!feedsPipeline && leadToSamePlace(0, onTerminal.output.fd)) {
    return startInSession(command, [onTerminal.pty.slave, ...outputs], onTerminal.pty);
  }
  const mirror = new TerminalMirror(onTerminal.output.fd, onTerminal.pty);
  onTerminal.onOutput = () => {
    relay.watch();
    mirror.follow();
  };
  return withInput((input) => startDirectly(command, [input, ...outputs], mirror));
}

/** Node starts every child with default signal handling. On a terminal, `nohup` would also redirect the streams. */
function keepIgnoringHangup(command: Command): Command {
  if (command.isConfined || !ignoresHangup() || [0, 1, 2].some((fd) => isatty(fd))) return command;
  return { ...command, argv: ['/usr/bin/nohup', '--', ...command.argv] };
}

/** The same file, pipe or terminal; the controlling terminal also goes by the name /dev/tty. */
function leadToSamePlace(first: number, second: number): boolean {
  const [a, b] = [fstatSync(first, { bigint: true }), fstatSync(second, { bigint: true })];
  return (a.dev === b.dev && a.ino === b.ino) || [first, second].every((fd) => foregroundGroupOf(fd) !== undefined);
}
