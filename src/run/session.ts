import { spawn } from 'node:child_process';
import { type ErrorCode, TvaultError } from '../errors.js';
import { copyWindowSize, isInBackground, modesOf, type Pty, rawModes, setModes } from '../system/terminal.js';
import { type Command, type Ending, goneOf, type Standard, stdioOf } from './child.js';
import { Keyboard, unlessHungUp } from './keyboard.js';
import { type Job, STOP_DELAY_MS } from './signals.js';

export type ToHost = { command: Command; channel: number } | { signal: NodeJS.Signals; toGroup: boolean };

export type FromHost =
  | { started: true }
  | { stopped: true }
  | { ending: Ending }
  | { error: { code: ErrorCode; message: string; hint: string } };

// Opening the terminal makes it the session's own. The shell then stays as the leader, because Ctrl-Z cannot stop a
// leader's process group.
const LEADER = ': <>"$1" && "$2" -e "require(process.argv[1]).start(\'host\')" "$3"; :';

/** Starts the child in a terminal session of its own, so that all it shows, /dev/tty included, passes the redactor. */
export function startInSession(command: Command, standard: Standard, pty: Pty): Job {
  // In the background, the terminal has the modes of the shell's line editor, and a new one's defaults are better.
  if (!isInBackground(0)) setModes(pty.slave, modesOf(0));
  copyWindowSize(0, pty.master);
  const stdio = stdioOf(standard, command.descriptors);
  const leader = spawn('/bin/sh', ['-c', LEADER, 'tvault', pty.path, process.execPath, `${__dirname}/loader.cjs`], {
    env: {},
    stdio: [...stdio, 'ipc'],
    detached: true,
  });
  const gone = goneOf(leader);
  // The values go over this socket, never through the shell.
  const send = (message: ToHost): void => void leader.send(message, () => undefined);
  send({ command, channel: stdio.length });

  const keyboard = new Keyboard(0, pty);
  let running = false;
  let stopping = false;
  function attach(): void {
    if (!running) return;
    keyboard.take(rawModes, true);
    unlessHungUp(() => copyWindowSize(0, pty.master));
  }

  const ended = new Promise<Ending>((resolve, reject) => {
    leader.on('message', (message: FromHost) => {
      if ('started' in message) {
        running = true;
        attach();
      } else if ('stopped' in message) {
        stopOwnGroup();
      } else if ('error' in message) {
        reject(new TvaultError(message.error.code, message.error.message, message.error.hint));
      } else {
        // bubblewrap reports a death by Ctrl-C as a shell would.
        const wasCtrlC =
          command.isConfined &&
          keyboard.pressed.has('SIGINT') &&
          'status' in message.ending &&
          message.ending.status === 130;
        const ending: Ending = wasCtrlC ? { signal: 'SIGINT' } : message.ending;
        resolve('signal' in ending ? { ...ending, byKey: keyboard.pressed.has(ending.signal) } : ending);
      }
    });
    void gone.then(() =>
      reject(new TvaultError('failed', "The command's terminal session was lost.", 'Run it again.')),
    );
  });

  /** As Ctrl-Z would have: a script that called tvault stops too. */
  function stopOwnGroup(): void {
    if (stopping) return;
    stopping = true;
    setTimeout(() => {
      keyboard.giveBack();
      process.kill(0, 'SIGTSTP');
    }, STOP_DELAY_MS);
  }

  return {
    ended: ended.finally(() => gone),
    signal(name, toGroup) {
      if (name === 'SIGWINCH' || name === 'SIGCONT') return attach();
      if (name === 'SIGTSTP' && stopping) return;
      stopping ||= name === 'SIGTSTP';
      send({ signal: name, toGroup });
    },
    beforeStop: () => keyboard.giveBack(),
    afterStop() {
      stopping = false;
      attach();
      send({ signal: 'SIGCONT', toGroup: true });
    },
    close() {
      running = false;
      keyboard.giveBack();
    },
  };
}
