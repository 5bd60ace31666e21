// The one script that runs in the page's own world, where alone its timers can be seen. It tells
// whether one is due soon. A page that lies here only changes how long it is waited for.

(() => {
  /** When each timer is due. An interval has only its period.
   * @type {Map<unknown, { at?: number, period?: number }>} */
  const timers = new Map();
  const now = performance.now.bind(performance);
  let pruneAt = 0;

  /** @type {(name: string, note: (args: unknown[], result: unknown) => void) => void} */
  function follow(name, note) {
    Reflect.set(window, name, new Proxy(Reflect.get(window, name), {
      apply(native, self, args) {
        const result = Reflect.apply(native, self, args);
        note(args, result);
        return result;
      },
    }));
  }

  follow("setTimeout", ([, delay], id) => {
    if (timers.size > pruneAt) {
      for (const [each, { at = Infinity }] of timers) if (at < now()) timers.delete(each);
      pruneAt = 2 * timers.size;
    }
    timers.set(id, { at: now() + (Number(delay) || 0) });
  });
  follow("setInterval", ([, period], id) => timers.set(id, { period: Number(period) || 0 }));
  for (const name of ["clearTimeout", "clearInterval"]) follow(name, ([id]) => timers.delete(id));

  addEventListener("halfspan-timers", (event) => {
    const within = Number(Reflect.get(event, "detail"));
    for (const { at = -1, period = Infinity } of timers.values()) {
      if (period <= within || (at >= now() && at <= now() + within)) event.preventDefault();
    }
  });
})();
