// SPDX-License-Identifier: GPL-2.0
// Tables that sort and search.

/**
 * @typedef {Object} Column
 * @property {string} heading
 * @property {function(Object): *} value what it sorts by; a column with none known is left out
 * @property {boolean=} isText it is searched, and sorts from A to Z at first
 * @property {function(D3Selection, Object): void} draw fills a cell
 */

const ROWS_AT_ONCE = 50;

/**
 * @param {string} heading
 * @param {function(Object): ?string} value
 * @return {Column}
 */
function textColumn(heading, value) {
  const draw = (cell, row) => cell.text(value(row)).attr('title', value(row));
  return {heading, value, isText: true, draw};
}

/**
 * For names from the program.
 * @param {string} heading
 * @param {function(Object): ?string} value
 * @return {Column}
 */
function nameColumn(heading, value) {
  const column = textColumn(heading, value);
  return {...column, draw: (cell, row) => column.draw(cell.classed('name', true), row)};
}

/**
 * @param {string} heading
 * @param {function(Object): ?number} value
 * @param {Format} format
 * @return {Column}
 */
function numberColumn(heading, value, format = formatCount) {
  return {heading, value, draw: (cell, row) => cell.text(format(value(row)))};
}

/**
 * @param {D3Selection} element
 * @param {Estimate} estimate
 * @param {Format} format
 */
function drawEstimate(element, estimate, format) {
  element.text(formatEstimate(estimate, format))
      .classed('estimate', !isExact(estimate))
      .attr('title', formatBounds(estimate, format));
}

/**
 * @param {string} heading
 * @param {function(Object): ?Estimate} estimate
 * @param {Format} format
 * @return {Column}
 */
function estimateColumn(heading, estimate, format) {
  return {
    heading,
    value: row => estimate(row)?.value ?? estimate(row)?.low,
    draw: (cell, row) => drawEstimate(cell, estimate(row), format),
  };
}

/**
 * A percentage with a bar.
 * @param {string} heading
 * @param {function(Object): ?Estimate} estimate
 * @return {Column}
 */
function shareColumn(heading, estimate) {
  const column = estimateColumn(heading, estimate, formatPercent);
  const draw = (cell, row) => {
    column.draw(cell, row);
    const bar = add(cell, 'span.bar').classed('estimate', !isExact(estimate(row)));
    add(bar, 'span').style('width', `${100 * column.value(row)}%`);
  };
  return {...column, draw};
}

/**
 * @param {D3Selection} line
 * @param {Column[]} columns
 * @param {Object} row
 */
function drawCells(line, columns, row) {
  for (const column of columns) {
    const cell = add(line, column.isText ? 'td.text' : 'td');
    if (isKnown(column.value(row))) column.draw(cell, row);
  }
}

class Table {
  /**
   * @param {D3Selection} parent
   * @param {Column[]} columns
   * @param {Object[]} rows
   */
  constructor(parent, columns, rows) {
    const controls = add(parent, 'div.controls');
    this.searchBox = add(controls, 'input')
                         .attr('type', 'search')
                         .attr('placeholder', 'Search')
                         .attr('aria-label', 'Search this table')
                         .on('input', () => this.drawRows());
    this.status = add(controls, 'span.note');
    this.moreButton = add(controls, 'button', 'Show more').on('click', () => {
      this.limit *= 4;
      this.drawRows();
    });
    const table = add(add(parent, 'div.scroll'), 'table');
    this.head = add(add(table, 'thead'), 'tr');
    this.body = add(table, 'tbody');
    this.limit = ROWS_AT_ONCE;
    this.show(columns, rows);
  }

  /**
   * @param {Column[]} columns
   * @param {Object[]} rows in the order that they have until a heading is clicked
   */
  show(columns, rows) {
    this.columns = columns.filter(column => rows.some(row => isKnown(column.value(row))));
    this.rows = [...rows];
    this.head.text('');
    for (const column of this.columns) {
      const heading = add(this.head, column.isText ? 'th.text' : 'th');
      add(heading, 'button', column.heading);
      heading.on('click', () => this.sortBy(column, heading));
    }
    this.drawRows();
  }

  /** @param {string} text */
  search(text) {
    this.searchBox.property('value', text);
    this.drawRows();
  }

  /**
   * @param {Column} column
   * @param {D3Selection} heading
   */
  sortBy(column, heading) {
    const before = heading.attr('aria-sort');
    const order = (before ? before === 'descending' : column.isText) ? 'ascending' : 'descending';
    this.head.selectAll('th').attr('aria-sort', null);
    heading.attr('aria-sort', order);
    this.rows.sort((a, b) => {
      const left = column.value(a), right = column.value(b);
      return Number(isKnown(right)) - Number(isKnown(left)) || d3[order](left, right) || 0;
    });
    this.drawRows();
  }

  drawRows() {
    const wanted = this.searchBox.property('value').toLowerCase();
    const texts = this.columns.filter(column => column.isText);
    const matches = row => texts.some(column => column.value(row)?.toLowerCase().includes(wanted));
    const found = wanted ? this.rows.filter(matches) : this.rows;
    const shown = found.slice(0, this.limit);
    this.body.text('');
    for (const row of shown) drawCells(add(this.body, 'tr'), this.columns, row);
    this.status.text(`${formatCount(shown.length)} of ${formatCount(this.rows.length)} rows`);
    this.moreButton.attr('hidden', shown.length < found.length ? null : '');
  }
}
