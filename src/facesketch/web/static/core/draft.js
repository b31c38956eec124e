// What the user has typed and not yet sent. It outlives a reload, and ends with the tab.

export class Draft {
  /** `values` starts as `defaults`, overlaid with whatever was typed under this `name` before. */
  constructor(name, defaults = {}) {
    this.key = `draft:${name}`;
    this.defaults = defaults;
    this.values = { ...defaults, ...JSON.parse(sessionStorage.getItem(this.key)) };
  }

  set(changes) {
    Object.assign(this.values, changes);
    sessionStorage.setItem(this.key, JSON.stringify(this.values));
  }

  /** The `value` and `onchange` that tie a control to one of the values. */
  bind(name) {
    return { value: this.values[name], onchange: (value) => this.set({ [name]: value }) };
  }

  clear() {
    sessionStorage.removeItem(this.key);
    this.values = { ...this.defaults };
  }
}
