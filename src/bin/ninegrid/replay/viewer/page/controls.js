// The controls and the panel. The two ids, the slider and the space are all the state there is.

const MOST_LISTED = 300;
/** A press that moves farther than this many pixels is a drag. */
const DRAG = 4;
const DEFAULTS = { layers: 1, sees: 0xffffffff, wakes: true, moves: true, silent: false, beacons: true, priority: 0 };

const element = id => document.getElementById(id);
const [slider, spaces, canvas] = ['slider', 'space', 'map'].map(element);
const rules = JSON.parse(element('rules').textContent);
const stills = document.querySelectorAll('script.still');
const map = new WorldMap(canvas, rules.world);
let still, choice;

/** Leading zeros count only in a name that has them. */
function typedId(name) {
  const text = element(name).value.trim();
  return still.find(text) === null ? text.replace(/^0+(?=\d)/, '') : text;
}

const draw = () => map.draw(still, Number(spaces.value), choice);
const short = number => Number(number.toPrecision(7));

function showTick() {
  still = new Still(stills[slider.value].textContent, rules);
  element('tick').value = `Tick ${still.tick}${still.frame === null ? '' : `, frame ${still.frame}`}`;
  slider.ariaValueText = element('tick').value;
  const [chosen, occupied] = [spaces.value, [...new Set(still.space)]];
  spaces.replaceChildren();
  for (const space of occupied.length > 0 ? occupied : [0]) spaces.add(new Option(space));
  if (occupied.includes(Number(chosen)) && chosen !== '') spaces.value = chosen;
  showChoice();
}

function showChoice() {
  const [first, second] = ['first', 'second'].map(name => still.find(typedId(name)));
  const [sees, seenBy] = first === null ? [[], []] : [still.told.of(first), still.watchersOf(first)];
  choice = { first, second, sees, seenBy };
  if (first !== null) {
    spaces.value = still.space[first];
    map.reveal(still, first);
  }
  const absent = name => (typedId(name) === '' ? '' : `There is no entity ${typedId(name)} at this tick.`);
  const count = `Entities at this tick: ${still.ids.length.toLocaleString('en')}.`;
  element('about').textContent = first === null ? absent('first') || count : describe(first);
  const isPair = first !== null && second !== null;
  element('why').textContent = isPair ? explain(first, second) : second === null ? absent('second') : '';
  element('why-back').textContent = isPair && first !== second ? explain(second, first) : '';
  showList('sees', 'It sees', sees);
  showList('seen-by', 'It is seen by', seenBy);
  draw();
}

function describe(entity) {
  const { view, space: _, ...rest } = still.properties(entity);
  const at = [still.x[entity], still.y[entity], ...(still.z[entity] === 0 ? [] : [still.z[entity]])];
  const words = ([name, value]) => `${name} ${typeof value === 'number' && value % 1 ? short(value) : value}`;
  const unusual = Object.entries(rest).filter(([name, value]) => value !== (DEFAULTS[name] ?? null));
  const parents = still.parents.of(entity).map(parent => ['attached to', still.ids[parent]]);
  return `At (${at.map(short).join(', ')}), in cell ${still.gid[entity]} of space ${still.space[entity]}\n`
    + [['View:', view === 'none' ? view : words(Object.entries(view)[0])], ...unusual, ...parents].map(words).join(', ');
}

function explain(watcher, target) {
  const [because, figures] = why(still, watcher, target);
  const [w, t] = [still.ids[watcher], still.ids[target]];
  return because === null ? `${w} sees ${t}: ${figures}.` : `${w} doesn't see ${t} (${because}): ${figures}.`;
}

function showList(name, heading, entities) {
  const [title, list] = element(name).children;
  element(name).hidden = choice.first === null;
  title.textContent = `${heading} ${entities.length.toLocaleString('en')}`;
  const ids = entities.map(entity => still.ids[entity]).sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const button = id => Object.assign(document.createElement('button'), {
    textContent: id,
    onclick: event => choose(event, id),
  });
  list.replaceChildren(...ids.slice(0, MOST_LISTED).map(button));
  if (ids.length > MOST_LISTED) list.append(`and ${(ids.length - MOST_LISTED).toLocaleString('en')} more`);
}

function choose(event, id) {
  element(event.shiftKey ? 'second' : 'first').value = id;
  showChoice();
}

/** Where the pointer last was, while a button is down. */
let press = null;
let hasDragged = false;
canvas.onpointerdown = event => {
  [press, hasDragged] = [event, false];
};
addEventListener('pointerup', () => (press = null));
addEventListener('pointermove', event => {
  if (press === null) return;
  const [right, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
  hasDragged ||= Math.hypot(right, down) > DRAG;
  if (!hasDragged) return;
  press = event;
  map.pan(right, down);
  draw();
});
canvas.onclick = event => {
  if (hasDragged) return;
  choose(event, still.ids[map.entityAt(still, Number(spaces.value), event.offsetX, event.offsetY)] ?? '');
};
canvas.onwheel = event => {
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
  map.zoomAt(event.offsetX, event.offsetY, 2 ** (-pixels / 300));
  draw();
};
element('fit').onclick = () => {
  map.fit();
  draw();
};
element('first').oninput = element('second').oninput = showChoice;
spaces.onchange = draw;
addEventListener('resize', draw);
slider.oninput = showTick;
slider.max = stills.length - 1;
showTick();
