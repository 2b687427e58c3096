// Why a watcher doesn't see a target. Whether it does comes from the engine, and the rules here only
// name the cause, in the engine's order and its 32-bit arithmetic.

const f32 = Math.fround;

/** To a hundredth, or more closely where that would hide that they differ. */
function lengths(a, b = a) {
  const rounded = [a, b].map(length => Number(length.toFixed(2)));
  return rounded[0] === rounded[1] && a !== b ? [a, b].map(length => Number(length.toPrecision(9))) : rounded;
}

function distanceSquared(still, a, b) {
  const [dx, dy, dz] = [still.x, still.y, still.z].map(axis => f32(f32(axis[a] - axis[b]) ** 2));
  return still.rules.view.distance === 'solid' ? f32(f32(dx + dy) + dz) : f32(dx + dy);
}

/** Gives `because`, which is null if the watcher sees the target, and the figures in words. */
function why(still, watcher, target) {
  const [w, t] = [still.ids[watcher], still.ids[target]];
  const [eye, its] = [still.properties(watcher), still.properties(target)];
  const lineage = still.lineage(target);
  const hidden = lineage.find(entity => still.hides.has(watcher, entity));
  const bits = layers => `0x${layers.toString(16)}`;

  if (still.told.has(watcher, target)) {
    return [null, `${t} is ${lengths(Math.sqrt(distanceSquared(still, watcher, target)))[0]} away`];
  }
  if (watcher === target) return ['self', 'nobody sees itself'];
  if (eye.view === 'none') return ['no_view', `${w} has no view`];
  if (eye.silent) return ['silent', `${w} is silent, so it is told nothing`];
  if (still.waiting.has(watcher, target)) {
    const waiting = still.waiting.of(watcher).length;
    return ['budget', `${t} is one of ${waiting} waiting for ${w}'s enter_budget of ${eye.enter_budget}`];
  }
  if (hidden === target) return ['hidden', `${t} is hidden from ${w}`];
  if (hidden !== undefined) {
    return ['hidden', `${t} is attached under ${still.ids[hidden]}, which is hidden from ${w}`];
  }
  if (its.audience !== null && !still.seesIn(watcher, its.audience)) {
    return ['audience', `${t}'s audience is group ${its.audience}, in which ${w} doesn't see`];
  }
  if (lineage.length > 1) {
    return ['attached', `${t} is attached to ${still.ids[lineage[1]]}, and didn't come with it`];
  }
  if (still.space[watcher] !== still.space[target]) {
    return ['space', `${t} is in space ${still.space[target]}, and ${w} in space ${still.space[watcher]}`];
  }
  if ((eye.sees & its.layers) === 0) {
    return ['layers', `${t} is on the layers ${bits(its.layers)}, and ${w} sees ${bits(eye.sees)}`];
  }
  // Only a limit drops a target that is within the margins, so without one they make no difference.
  const saw = still.left.has(watcher, target);
  return outOfReach(still, watcher, target, saw)
    ?? (eye.limit === null ? outOfReach(still, watcher, target, false) : null)
    ?? ['limit', `${t} is in ${w}'s view, but not among the ${eye.limit} that its limit keeps`];
}

/** The view, the range and the height. `saw` is whether margins apply. */
function outOfReach(still, watcher, target, saw) {
  const [w, t] = [still.ids[watcher], still.ids[target]];
  const { view, height } = still.properties(watcher);
  const squared = distanceSquared(still, watcher, target);
  const withMargin = margin => (margin > 0 ? ` with the margin of ${lengths(margin)[0]}` : '');
  const beyond = (because, what, distance) => {
    const margin = saw ? still.margin(watcher) : 0;
    const reach = f32(distance + margin);
    if (distance === null || squared <= f32(reach * reach)) return null;
    const [away, far] = lengths(Math.sqrt(squared), reach);
    return [because, `${t} is ${away} away, and ${what} reaches ${far}${withMargin(margin)}`];
  };
  const tooManyCells = () => {
    const [from, to] = [still.cell(watcher), still.cell(target)];
    const steps = Math.max(Math.abs(from[0] - to[0]), Math.abs(from[1] - to[1]));
    const words = `${t} is ${steps} ${steps === 1 ? 'cell' : 'cells'} away, and ${w}'s view reaches ${view.cells}`;
    return steps > view.cells ? ['distance', words] : null;
  };
  const tooSteep = () => {
    const [rise, margin] = [f32(still.z[target] - still.z[watcher]), saw ? still.rules.view.height_margin : 0];
    if (height === null || Math.abs(rise) <= f32(height + margin)) return null;
    const [apart, far] = lengths(Math.abs(rise), f32(height + margin));
    const side = rise > 0 ? 'above' : 'below';
    return ['height', `${t} is ${apart} ${side} ${w}, whose height reaches ${far}${withMargin(margin)}`];
  };
  return ('cells' in view ? tooManyCells() : beyond('distance', `${w}'s view`, view.radius))
    ?? beyond('range', 'its range', still.properties(target).range)
    ?? tooSteep();
}
