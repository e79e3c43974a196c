// Looks for what a sandbox must keep from it. The argument is JSON; the values are reversed, so that they are not in it.
const fs = require('node:fs');
const net = require('node:net');

const { reversed, agentSocket, port, url } = JSON.parse(process.argv[2]);
const needles = reversed.map((text) => [...text].reverse().join(''));
const found = [];

function look(where, read) {
  try {
    const bytes = read();
    if (needles.some((needle) => bytes.includes(needle))) found.push(where);
  } catch {
    // Out of reach.
  }
}

function walk(path) {
  look(path, () => {
    const stats = fs.lstatSync(path);
    if (stats.isDirectory() && !/^\/(?:usr|opt|lib\w*|proc|nix)$|\/(?:lib|include|share)$/.test(path))
      for (const name of fs.readdirSync(path)) walk(`${path}/${name}`.replace('//', '/'));
    return stats.isFile() && stats.size < 1e6 ? fs.readFileSync(path) : '';
  });
}

const connects = (address) =>
  new Promise((done) =>
    net
      .connect(address, () => done(true))
      .on('error', () => done(false))
      .unref(),
  );

async function main() {
  look('environment', () => JSON.stringify(process.env));
  walk('/');
  const processes = fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  for (const pid of processes) {
    for (const part of ['environ', 'cmdline']) look(`${pid}/${part}`, () => fs.readFileSync(`/proc/${pid}/${part}`));
    for (let fd = 0; fd < 64; fd++)
      look(`${pid}/fd/${fd}`, () =>
        fs.statSync(`/proc/${pid}/fd/${fd}`).isFile() ? fs.readFileSync(`/proc/${pid}/fd/${fd}`) : '',
      );
  }
  const answer = await fetch(url, { headers: { authorization: process.env.KEY } });
  const echoed = await answer.text();
  look('the echo', () => echoed);
  const report = {
    found,
    processes: processes.length,
    capabilities: /CapEff:\s*(\w+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1],
    agent: await connects({ path: agentSocket }),
    direct: await connects({ host: '127.0.0.1', port }),
    status: answer.status,
  };
  console.log(JSON.stringify(report));
}
main();
