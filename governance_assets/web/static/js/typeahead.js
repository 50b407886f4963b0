// The list at the cursor. The focus stays in the editor, which points at the chosen option.
import { filled } from "./suggestions.js";

export class Typeahead {
  #list = document.getElementById("typeahead");
  #suggestions = [];
  #place = 0;

  constructor(editor, take) {
    this.editor = editor;
    this.take = take;
    this.input = editor.input;
    this.input.setAttribute("aria-controls", this.#list.id);
    this.input.setAttribute("aria-autocomplete", "list");
  }

  get chosen() {
    return this.#list.hidden ? undefined : this.#suggestions[this.#place];
  }

  open(suggestions) {
    if (!suggestions.length) return this.close();
    this.#suggestions = suggestions;
    this.#list.replaceChildren(...suggestions.map((one, place) => this.#option(one, place)));
    this.#list.hidden = false;
    const { left, top, bottom } = this.editor.placeOf(suggestions[0].start);
    const [below, height] = [bottom + 4, this.#list.offsetHeight];
    this.#list.style.left = `${Math.max(0, Math.min(left - 12, innerWidth - this.#list.offsetWidth))}px`;
    this.#list.style.top = `${below + height > innerHeight ? Math.max(0, top - height - 2) : below}px`;
    this.#choose(0);
  }

  close() {
    this.#list.hidden = true;
    this.input.removeAttribute("aria-activedescendant");
  }

  move(steps) {
    this.#choose((this.#place + steps + this.#suggestions.length) % this.#suggestions.length);
  }

  #choose(place) {
    this.#place = place;
    [...this.#list.children].forEach((option, at) => option.setAttribute("aria-selected", at === place));
    this.input.setAttribute("aria-activedescendant", `option-${place}`);
  }

  #option(suggestion, place) {
    const option = filled("option", suggestion);
    option.id = `option-${place}`;
    option.addEventListener("mousedown", (event) => {
      event.preventDefault();
      this.take(suggestion);
    });
    return option;
  }
}
