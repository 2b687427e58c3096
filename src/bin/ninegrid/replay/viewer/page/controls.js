// The controls. The two ids, the slider and the space are all the state there is, and the URL keeps them.

/** A press that moves farther than this many pixels is a drag. */
const DRAG = 4;
const PLAY_PERIOD_MS = 200;
const MOST_HOVERED = 12;

const element = id => document.getElementById(id);
const [slider, spaces, canvas, hover] = ['slider', 'space', 'map', 'hover'].map(element);
const rules = JSON.parse(element('rules').textContent);
const reel = new Reel(rules);
const map = new WorldMap(canvas, rules.world);
let still, choice, space;
/** The timer, while the ticks play. */
let playing = null;

/** Leading zeros count only in a name that has them. */
function typedId(name) {
  const text = element(name).value.trim(), plain = text.replace(/^0+(?=\d+$)/, '');
  return plain === text || reel.lifeOf(text).length > 0 ? text : plain;
}

const typedIds = () => ['first', 'second'].map(typedId);
const draw = () => map.draw(still, space, choice);
const place = () => Number(slider.value);

function showTick(wanted) {
  slider.value = wanted;
  still = reel.still(place());
  space ??= still.space[0] ?? 0;
  const when = `Tick ${still.tick}${still.frame === null ? '' : `, frame ${still.frame}`}`;
  element('when').textContent = `${when}. Entities: ${counted(still.ids.length)}.`;
  element('tick').value = still.tick;
  slider.ariaValueText = when;
  showChoice();
}

function showChoice() {
  const ids = typedIds(), [first, second] = ids.map(id => still.find(id));
  const [sees, seenBy] = first === null ? [[], []] : [still.told.of(first), still.having(still.told, first)];
  choice = { first, second, sees, seenBy };
  const absent = id => (id === '' ? '' : describeAbsent(reel, id));
  const isPair = first !== null && second !== null;
  element('status').textContent = '';
  element('about').textContent = first === null ? absent(ids[0]) : describe(still, first);
  element('why').textContent = isPair ? explain(still, first, second) : second === null ? absent(ids[1]) : '';
  element('why-back').textContent = isPair && first !== second ? explain(still, second, first) : '';
  element('lists').replaceChildren(...(first === null ? [] : listsOf(still, choice, choose)));
  element('last-change').disabled = element('next-change').disabled = ids.includes('');
  element('find').disabled = first === null;

  spaces.replaceChildren();
  for (const each of Uint32Array.from(new Set(still.space).add(space)).sort()) spaces.add(new Option(each));
  spaces.value = space;
  draw();
}

/** Goes to the first entity's space and position. Nothing else moves the map for the user. */
function findFirst() {
  const first = still.find(typedId('first'));
  if (first !== null) {
    space = still.space[first];
    map.reveal(still, first);
  }
  showChoice();
}

function choose(event, id) {
  element(event.shiftKey ? 'second' : 'first').value = id;
  if (event.shiftKey) showChoice();
  else findFirst();
  saveToUrl();
}

function goToTyped(text) {
  const isNumber = /^\d+$/.test(text);
  showTick(isNumber ? reel.placeOf(BigInt(text)) : place());
  if (!isNumber || BigInt(text) !== reel.ticks[place()]) {
    element('status').textContent = `This page has no tick ${text}. It runs from ${reel.ticks[0]} to ${reel.ticks[reel.last]}.`;
  }
}

function goToChange(step) {
  const found = reel.changeOf(typedIds(), place(), step);
  if (found !== null) showTick(found);
  else element('status').textContent = `This page has no ${step > 0 ? 'later' : 'earlier'} change of the pair.`;
}

function play() {
  if (place() === reel.last) showTick(0);
  element('play').textContent = 'Pause';
  playing = setInterval(() => {
    showTick(place() + 1);
    if (place() === reel.last) pause();
  }, PLAY_PERIOD_MS);
}

function pause() {
  clearInterval(playing);
  playing = null;
  element('play').textContent = 'Play';
  saveToUrl();
}

function saveToUrl() {
  const [first, second] = typedIds(), url = new URL(location);
  url.hash = new URLSearchParams(Object.entries({ tick: still.tick, first, second, space }).filter(([, value]) => value !== ''));
  history.replaceState(null, '', url);
}

function loadFromUrl() {
  const saved = new URLSearchParams(location.hash.slice(1));
  for (const name of ['first', 'second']) element(name).value = saved.get(name) ?? '';
  const hasSpace = /^\d+$/.test(saved.get('space')) && saved.get('space') < 2 ** 32;
  space = hasSpace ? Number(saved.get('space')) : undefined;
  goToTyped(saved.get('tick') ?? String(reel.ticks[0]));
  if (!hasSpace && choice.first !== null) findFirst();
}

/** Browsers limit how often the URL may change, so a slider that is being dragged or played doesn't save. */
for (const [id, event, action] of [
  ['tick', 'change', () => goToTyped(element('tick').value.trim())],
  ['slider', 'change', () => showTick(place())],
  ['back', 'click', () => showTick(place() - 1)],
  ['forward', 'click', () => showTick(place() + 1)],
  ['play', 'click', () => (playing === null ? play() : pause())],
  ['last-change', 'click', () => goToChange(-1)],
  ['next-change', 'click', () => goToChange(1)],
  ['first', 'input', findFirst],
  ['find', 'click', findFirst],
  ['second', 'input', showChoice],
  ['space', 'change', () => {
    space = Number(spaces.value);
    draw();
  }],
  ['fit', 'click', () => {
    map.fit();
    draw();
  }],
]) {
  element(id).addEventListener(event, () => {
    action();
    saveToUrl();
  });
}
slider.oninput = () => showTick(place());
element('tick').onfocus = pause;

/** Where the pointer last was, while a button is down. */
let press = null;
let hasDragged = false;
const idsUnder = event => map.stackAt(still, space, event.offsetX, event.offsetY).map(entity => still.ids[entity]);
canvas.onpointerdown = event => {
  [press, hasDragged] = [event, false];
};
addEventListener('pointerup', () => (press = null));
addEventListener('pointermove', event => {
  const ids = press === null && event.target === canvas ? idsUnder(event) : [];
  Object.assign(hover, { hidden: ids.length === 0, textContent: few(ids, MOST_HOVERED) });
  Object.assign(hover.style, { left: `${event.clientX + 12}px`, top: `${event.clientY + 12}px` });
  if (press === null) return;
  const [right, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
  hasDragged ||= Math.hypot(right, down) > DRAG;
  if (!hasDragged) return;
  press = event;
  map.pan(right, down);
  draw();
});
canvas.onclick = event => {
  const ids = hasDragged ? [] : idsUnder(event);
  if (ids.length === 0) return;
  const chosen = ids.indexOf(typedId(event.shiftKey ? 'second' : 'first'));
  choose(event, ids[(chosen + 1) % ids.length]);
};
canvas.onwheel = event => {
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
  map.zoomAt(event.offsetX, event.offsetY, 2 ** (-pixels / 300));
  draw();
};
addEventListener('resize', draw);
addEventListener('hashchange', loadFromUrl);
slider.max = reel.last;
loadFromUrl();
