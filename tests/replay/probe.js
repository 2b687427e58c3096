// Works the viewers in this page's frames as a user would. browser.rs appends the calls.

class User {
  constructor(frame) {
    this.window = frame;
    this.errors = [];
    frame.addEventListener('error', event => this.errors.push(event.message));
  }

  find(selector) {
    return this.window.document.querySelector(selector);
  }

  text(selector) {
    return this.find(selector).textContent;
  }

  enter(selector, value, event = 'input') {
    this.find(selector).value = value;
    this.find(selector).dispatchEvent(new this.window.Event(event));
  }

  /** The items of the panel's list with this name. */
  listed(name) {
    return [...this.window.document.querySelectorAll(`[data-name='${name}'] .item`)].map(item => item.textContent);
  }

  /** Each of the panel's lists, by its name. */
  lists() {
    const names = [...this.window.document.querySelectorAll('[data-name]')].map(list => list.dataset.name);
    return Object.fromEntries(names.map(name => [name, this.listed(name)]));
  }

  /** Presses a button, and gives the tick that is then shown. */
  press(selector) {
    this.find(selector).click();
    return this.find('#tick').value;
  }

  /** The pixel of the canvas for a place on the whole map of a square world. */
  pixel([x, y], side) {
    const { clientWidth: width, clientHeight: height } = this.find('#map');
    const scale = (Math.min(width, height) - 24) / side;
    return [width / 2 + (x - side / 2) * scale, height / 2 - (y - side / 2) * scale];
  }

  point(kind, type, [x, y], more = {}) {
    const map = this.find('#map'), { left, top } = map.getBoundingClientRect();
    const at = { clientX: left + map.clientLeft + x, clientY: top + map.clientTop + y };
    map.dispatchEvent(new this.window[kind](type, { ...at, bubbles: true, ...more }));
  }

  /** Presses at one pixel and lets go at another, which a browser follows with a click. */
  drag(from, to, more) {
    this.point('PointerEvent', 'pointerdown', from);
    this.point('PointerEvent', 'pointermove', to);
    this.point('PointerEvent', 'pointerup', to);
    this.point('MouseEvent', 'click', to, more);
  }

  click(pixel, more) {
    this.drag(pixel, pixel, more);
  }

  /** The name of the colour that the map has at a pixel. */
  colour([x, y]) {
    const map = this.find('#map'), style = this.window.getComputedStyle(map);
    const [red, green, blue, alpha] = map.getContext('2d').getImageData(x, y, 1, 1).data;
    const hex = `#${(1 << 24 | red << 16 | green << 8 | blue).toString(16).slice(1)}`;
    const names = ['other', 'first', 'seen', 'watcher', 'mutual', 'band'];
    if (alpha < 255) return alpha === 0 ? 'blank' : 'tinted';
    return names.find(name => style.getPropertyValue(`--${name}`) === hex) ?? hex;
  }

  why(slider, watcher, target) {
    if (this.find('#slider').value !== String(slider)) this.enter('#slider', slider);
    this.find('#first').value = watcher;
    this.enter('#second', target);
    return this.text('#why');
  }
}

/** Replaces the page with what `work` finds in each frame. */
function probe(work) {
  onload = () => {
    const found = Array.from({ length: frames.length }, (_, index) => {
      const user = new User(frames[index]);
      try {
        const findings = work(user, index);
        return user.errors.length > 0 ? user.errors : findings;
      } catch (error) {
        return error.stack;
      }
    });
    document.documentElement.textContent =
      JSON.stringify({ found }).replace(/[<>&]/g, sign => `\\u00${sign.charCodeAt(0).toString(16)}`);
  };
}
