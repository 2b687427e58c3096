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
  constructor(json, verdicts, rules) {
    const { sets, ...rest } = JSON.parse(json);
    Object.assign(this, rest, { verdicts, rules });
    for (const [name, text] of Object.entries(sets)) this[name] = new Sets(text);
  }

  /** The entity with this id, or null. */
  find(id) {
    const place = this.ids.indexOf(id);
    return place < 0 ? null : place;
  }

  /** The id of an entity, which may have been removed in this tick. */
  id(entity) {
    return this.ids[entity] ?? this.gone[entity - this.ids.length];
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

  /** The entities that have `member` in their set. */
  having(sets, member) {
    return [...this.ids.keys()].filter(entity => sets.has(entity, member));
  }

  /** The engine's `why`, or null if the page doesn't hold it. verdicts.rs has the form. */
  verdict(watcher, target) {
    const start = this.verdicts.indexOf(`\n[${watcher},${target},`);
    if (start < 0) return null;
    const end = this.verdicts.indexOf('\n', start + 1);
    const [, , because, sentence] = JSON.parse(this.verdicts.slice(start, end < 0 ? undefined : end));
    return { because, sentence };
  }
}
