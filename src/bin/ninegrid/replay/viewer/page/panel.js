// The panel's words and lists. Every reason in it is the engine's own, and all of it is set as text.

/** A longer list shows the rest at a click. */
const MOST_LISTED = 300;
const MOST_STRETCHES = 8;

const counted = number => number.toLocaleString('en');
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
/** The first few of `words`, and how many more there are. */
const few = (words, most) =>
  words.slice(0, most).join(', ') + (words.length > most ? ` and ${counted(words.length - most)} more` : '');

function describe(still, entity) {
  const { view, unusual } = still.properties(entity);
  const at = [still.x[entity], still.y[entity], ...(still.z[entity] === 0 ? [] : [still.z[entity]])];
  return `At (${at.join(', ')}), in cell ${still.gid[entity]} of space ${still.space[entity]}\nView: `
    + [view === 'none' ? view : Object.entries(view)[0].join(' '), ...unusual].join(', ');
}

function describeAbsent(reel, id) {
  const stretches = reel.lifeOf(id).map(([first, last]) =>
    (first === last ? `${reel.ticks[first]}` : `${reel.ticks[first]} to ${reel.ticks[last]}`));
  if (stretches.length === 0) return `There is no entity ${id} at any tick of this page.`;
  return `There is no entity ${id} at this tick. This page has it at tick ${few(stretches, MOST_STRETCHES)}.`;
}

function explain(still, watcher, target) {
  const [w, t] = [still.ids[watcher], still.ids[target]];
  const fact = `${w} ${still.told.has(watcher, target) ? 'sees' : "doesn't see"} ${t}`;
  const verdict = still.verdict(watcher, target);
  if (verdict !== null) return `${fact} (${verdict.because}): ${verdict.sentence}.`;
  const pair = `${w},${t}`, quoted = /^[\w,]+$/.test(pair) ? pair : `'${pair.replaceAll("'", "'\\''")}'`;
  return `${fact}. The reason didn't fit in this page. Run the same replay with --why=${quoted} to print it and put it here.`;
}

/** The headings and lists for an entity. A click on an id calls `choose` with the event and that id. */
function listsOf(still, { first: entity, sees, seenBy }, choose) {
  const byId = (a, b) => a.id.length - b.id.length || (a.id < b.id ? -1 : 1);
  const entities = places => places.map(place => ({ id: still.id(place) })).sort(byId);
  const own = sets => entities(sets.of(entity));
  const numbers = (values = []) => values.map(value => ({ words: String(value) }));
  const asMember = ([member, , roles]) =>
    ({ id: still.id(member), words: `(${Object.keys(roles).filter(role => roles[role]).join(', ')})` });
  const withCarried = (item, child) => (still.carried.includes(child) ? { ...item, words: '(carried)' } : item);

  const groups = still.groups.filter(([member]) => member === entity).map(([, group]) =>
    [`Group ${group}`, still.groups.filter(row => row[1] === group).map(asMember).sort(byId)]);
  const children = still.having(still.parents, entity).map(child => withCarried({ id: still.id(child) }, child));
  const news = still.news[entity] ?? {};
  const touched = (news.touched ?? []).map(([target, fields]) =>
    ({ id: still.id(target), words: `(fields 0x${fields.toString(16)})` }));
  const sections = {
    'Sight': [['Sees', entities(sees)], ['Seen by', entities(seenBy)]],
    [news.reset ? 'Told in this tick, as a reset' : 'Told in this tick']: [
      ['Left', own(still.left)],
      ['Entered', own(still.entered)],
      ['Moved', own(still.moved)],
      ['Jumped', own(still.jumped)],
      ['Touched', touched.sort(byId)],
      ['Signals', numbers(news.signals)],
      ['Cells left', numbers(news.cells_left)],
      ['Cells entered', numbers(news.cells_entered)],
    ],
    'Held back': [
      ['Waiting to enter', own(still.waiting)],
      ['Updates waiting', own(still.owed)],
      ['Cells waiting', numbers(still.cells_waiting.of(entity))],
    ],
    'Groups, follows and family': [
      ...groups,
      ['Follows', own(still.follows)],
      ['Followed by', entities(still.having(still.follows, entity))],
      ['Hidden from it', own(still.hides)],
      ['Attached to', own(still.parents).map(parent => withCarried(parent, entity))],
      ['Children', children.sort(byId)],
    ],
  };
  return Object.entries(sections).flatMap(([heading, lists]) => {
    const rows = lists.filter(([, items]) => items.length > 0).map(([name, items]) => listRow(name, items, choose));
    return rows.length > 0 || heading !== 'Held back'
      ? [make('h3', { textContent: heading }), ...(rows.length > 0 ? rows : [make('p', { textContent: 'None' })])]
      : [];
  });
}

/** An item has an `id`, `words` or both. */
function listRow(name, items, choose) {
  const row = make('p');
  row.dataset.name = name;
  row.append(make('b', { textContent: `${name} (${counted(items.length)})` }));
  const add = some => {
    for (const { id, words } of some) {
      const item = make('span', { className: 'item' });
      if (id !== undefined) item.append(make('button', { textContent: id, onclick: event => choose(event, id) }));
      if (words !== undefined) item.append(id === undefined ? words : ` ${words}`);
      row.append(item, ' ');
    }
  };
  add(items.slice(0, MOST_LISTED));
  if (items.length > MOST_LISTED) {
    const more = make('button', { className: 'more', textContent: `Show ${counted(items.length - MOST_LISTED)} more` });
    more.onclick = () => {
      more.remove();
      add(items.slice(MOST_LISTED));
    };
    row.append(more);
  }
  return row;
}
