// The world at one tick, as still.rs wrote it. Entities go by their places.

/** A set of entities for each entity. runs.rs has the encoding. */
class Sets {
  constructor(text) {
    this.texts = text.split(',');
  }

  /** The first place of each run, and the one past its last. */
  *runs(entity) {
    const text = this.texts[entity];
    let at = 0;
    const number = () => {
      for (let value = 0, weight = 1; ; weight *= 26) {
        const code = text.charCodeAt(at++);
        if (code >= 97) return value + weight * (code - 97);
        value += weight * (code - 65);
      }
    };
    for (let end = 0; at < text.length; ) {
      const start = end + number();
      end = start + number() + 1;
      yield [start, end];
    }
  }

  of(entity) {
    const members = [];
    for (const [start, end] of this.runs(entity)) {
      for (let member = start; member < end; member++) members.push(member);
    }
    return members;
  }

  has(entity, member) {
    for (const [start, end] of this.runs(entity)) {
      if (member < end) return member >= start;
    }
    return false;
  }
}

class Still {
  constructor(json, rules) {
    Object.assign(this, JSON.parse(json), { rules });
    for (const name of ['x', 'y', 'z']) this[name] = Float32Array.from(this[name]);
    for (const name of ['told', 'left', 'waiting', 'hides', 'parents']) this[name] = new Sets(this[name]);
  }

  /** The entity with this id, or null. */
  find(id) {
    const place = this.ids.indexOf(id);
    return place < 0 ? null : place;
  }

  properties(entity) {
    return this.profiles[this.profile[entity]];
  }

  /** Its column and its row. */
  cell(entity) {
    const columns = this.rules.world.cells_x;
    return [this.gid[entity] % columns, Math.floor(this.gid[entity] / columns)];
  }

  margin(watcher) {
    return this.properties(watcher).margin ?? this.rules.view.radius_margin;
  }

  /** Itself, its parent, and so on to its root. */
  lineage(entity) {
    return [entity, ...this.parents.of(entity).flatMap(parent => this.lineage(parent))];
  }

  seesIn(watcher, group) {
    return this.sees_in.some(pair => pair[0] === watcher && pair[1] === group);
  }

  watchersOf(target) {
    return [...this.ids.keys()].filter(watcher => this.told.has(watcher, target));
  }
}
