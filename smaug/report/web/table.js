"use strict";
// Tables. A column has a `label` and a `cell(row)`, and may have a `definition`, a `className`, and
// a `value(row)` to sort by.

function tableRow(columns, row) {
  return element("tr", {}, ...columns.map(({ cell, className = "" }) => {
    const content = cell(row);
    const title = className === "text" && typeof content === "string" ? content : "";
    return element("td", { className, title }, ...[content].flat());
  }));
}

function plainTable(columns, rows) {
  const head = columns.map(({ label, definition, className = "" }) =>
    element("th", { className }, defined(label, definition)));
  return element("table", {}, element("thead", {}, element("tr", {}, ...head)),
    element("tbody", {}, ...rows.map((row) => tableRow(columns, row))));
}

/** Makes its rows as they are scrolled to, so that it opens at once however many there are. */
class SortableTable {
  static rowsAtOnce = 100;

  constructor(container, columns, rows, onPick) {
    Object.assign(this, { container, columns, onPick, rows: [...rows], keeps: () => true });
    this.head = columns.map((column, position) => {
      const button = defined(column.label, column.definition, "button");
      button.onclick = () => this.sortBy(position);
      return element("th", { className: column.className ?? "" }, button);
    });
    this.body = element("tbody");
    container.replaceChildren(
      element("table", {}, element("thead", {}, element("tr", {}, ...this.head)), this.body));
    container.onscroll = () => {
      if (container.scrollTop + 2 * container.clientHeight > container.scrollHeight) this.extend();
    };
    this.redraw();
  }

  /** Text starts in ascending order and figures in descending; a second call reverses it. */
  sortBy(position, ascending) {
    const { value, className, startsAscending } = this.columns[position];
    const before = this.head[position].ariaSort;
    ascending ??= before ? before === "descending" : className === "text" || startsAscending;
    for (const cell of this.head) cell.ariaSort = null;
    this.head[position].ariaSort = ascending ? "ascending" : "descending";
    const collate = new Intl.Collator("en", { numeric: true }).compare;
    const order = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collate(a, b));
    this.rows.sort((a, b) => (ascending ? 1 : -1) * order(value(a), value(b)));
    this.redraw();
  }

  filter(keeps) {
    this.keeps = keeps;
    this.redraw();
  }

  mark(row) {
    this.marked = row;
    [...this.body.rows].forEach((line, at) => { line.ariaSelected = this.shown[at] === row; });
  }

  redraw() {
    this.shown = this.rows.filter(this.keeps);
    this.body.replaceChildren();
    this.container.scrollTop = 0;
    this.extend();
  }

  extend() {
    const from = this.body.rows.length;
    for (const row of this.shown.slice(from, from + SortableTable.rowsAtOnce)) {
      const line = this.body.appendChild(tableRow(this.columns, row));
      if (!this.onPick) continue;
      Object.assign(line, { tabIndex: 0, ariaSelected: row === this.marked });
      line.onclick = () => this.onPick(row);
      line.onkeydown = (event) => { if (event.key === "Enter") this.onPick(row); };
    }
  }
}
