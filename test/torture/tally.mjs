/** One part's figures and failures. A failure does not end the part, so that one run shows them all. */
export class Tally {
  figures = {};
  failures = [];
  #started = Date.now();

  /** Fixes the order of the figures, and shows those that stay at 0. */
  declare(...names) {
    for (const name of names) this.count(name, 0);
  }

  count(name, by = 1) {
    this.figures[name] = (this.figures[name] ?? 0) + by;
  }

  fail(message) {
    if (!this.failures.includes(message)) this.failures.push(message);
  }

  check(holds, message) {
    if (!holds) this.fail(message);
    return Boolean(holds);
  }

  toString() {
    const figures = Object.entries(this.figures).map(([name, count]) => `${count.toLocaleString('en')} ${name}`);
    return [...figures, `${Math.round((Date.now() - this.#started) / 1000)} s`].join(', ');
  }
}
