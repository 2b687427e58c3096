// All the ticks of the page, by their places on the slider. Each is read when it is needed.

class Reel {
  constructor(rules) {
    this.rules = rules;
    this.stills = document.querySelectorAll('script.still');
    this.verdicts = document.querySelectorAll('script.verdicts');
    this.ticks = Array.from(this.stills, still => BigInt(still.textContent.match(/"tick":"(\d+)"/)[1]));
    this.last = this.ticks.length - 1;
    this.lives = null;
  }

  still(place) {
    return new Still(this.stills[place].textContent, this.verdicts[place].textContent, this.rules);
  }

  /** The place of this tick, or else of the last before it, or else the first. */
  placeOf(tick) {
    return Math.max(this.ticks.findLastIndex(shown => shown <= tick), 0);
  }

  /** The first and the last place of each stretch in which an id exists. */
  lifeOf(id) {
    if (this.lives === null) {
      this.lives = new Map();
      for (const place of this.ticks.keys()) {
        for (const present of this.still(place).ids) {
          if (!this.lives.has(present)) this.lives.set(present, []);
          const life = this.lives.get(present), latest = life.at(-1);
          if (latest?.[1] === place - 1) latest[1] = place;
          else life.push([place, place]);
        }
      }
    }
    return this.lives.get(id) ?? [];
  }

  /** The next place from `start`, in steps of 1 or -1, at which a pair differs from the tick before. Or null. */
  changeOf(ids, start, step) {
    // Going back, a change lies between the place that was just left and the one before it.
    const from = step > 0 ? start : start - 1;
    if (from < 0) return null;
    let known = this.standing(ids, from);
    for (let place = from + step; place >= 0 && place <= this.last; place += step) {
      const next = this.standing(ids, place);
      if (next.some((fact, index) => fact !== null && known[index] !== null && fact !== known[index])) {
        return step > 0 ? place : place + 1;
      }
      known = next;
    }
    return null;
  }

  /** Whether each sees the other, and why. A reason that the page doesn't hold is null. */
  standing(ids, place) {
    const still = this.still(place), [first, second] = ids.map(id => still.find(id));
    if (first === null || second === null) return ['absent', null, 'absent', null];
    return [[first, second], [second, first]]
      .flatMap(pair => [still.told.has(...pair), still.verdict(...pair)?.because ?? null]);
  }
}
