// A plain text area, so that typing, undoing and screen readers are the browser's own. Beneath its
// transparent text lies a coloured copy, which also tells where a character is on the screen.
const KEYWORDS = `all alter and any apply as asc between by case cast create cross declare delete desc distinct drop else end except
  exists false fetch from full group having ilike in inner insert intersect into is join lateral left like limit merge not null offset
  on or order outer over partition qualify right select set table then top true union update using values view when where window with`;
const TOKENS = new RegExp(
  [
    String.raw`(?<comment>--.*|/\*[^]*?(?:\*/|$(?![^])))`,
    String.raw`(?<string>'(?:[^']|'')*'?)`,
    // A quoted name may hold a keyword or an apostrophe.
    /"[^"\n]*"|`[^`\n]*`|\[\w[\w ]*(?:'[\w ]*)?\]/.source,
    String.raw`(?<keyword>\b(?:${KEYWORDS.split(/\s+/).join("|")})\b)`,
    String.raw`(?<constant>\b\d+(?:\.\d+)?\b|\b\w+(?=\())`,
    String.raw`\w+`,
  ].join("|"),
  "gi",
);

export class Editor {
  #copy;

  constructor(container) {
    this.input = container.querySelector("textarea");
    this.#copy = container.querySelector("pre");
    this.input.addEventListener("input", () => this.#colour());
  }

  get text() {
    return this.input.value;
  }

  get cursor() {
    return this.input.selectionEnd;
  }

  /** As if it had been typed, so that Ctrl-Z takes it back. */
  replace(start, end, text) {
    this.input.focus();
    this.input.setSelectionRange(start, end);
    if (document.execCommand("insertText", false, text)) return;
    this.input.setRangeText(text, start, end, "end");
    this.input.dispatchEvent(new Event("input"));
  }

  /** The rectangle of the character at an index. */
  placeOf(index) {
    const walker = document.createTreeWalker(this.#copy, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && index >= walker.currentNode.length) index -= walker.currentNode.length;
    const range = new Range();
    range.setStart(walker.currentNode, index);
    range.setEnd(walker.currentNode, index + 1);
    return range.getClientRects()[0] ?? this.#copy.getBoundingClientRect();
  }

  #colour() {
    const parts = [];
    let done = 0;
    for (const found of this.text.matchAll(TOKENS)) {
      const className = Object.keys(found.groups).find((name) => found.groups[name]);
      if (!className) continue;
      parts.push(this.text.slice(done, found.index), Object.assign(document.createElement("span"), { className, textContent: found[0] }));
      done = found.index + found[0].length;
    }
    // The last character has no width. It gives an empty last line its height, and the end of the text a place.
    this.#copy.replaceChildren(...parts, `${this.text.slice(done)}\u200b`);
  }
}
