// SPDX-License-Identifier: GPL-2.0
// The parts of a page. Names enter it only as text, never as markup.

const NR_SERIES = 6;

/** @param {number} index */
const seriesColor = index => `var(--series-${index >= 0 && index < NR_SERIES ? index : 'rest'})`;

/**
 * @param {D3Selection} parent
 * @param {string} tag with its classes, as 'p.note.warning'
 * @param {string=} text
 * @return {D3Selection} the new child
 */
function add(parent, tag, text) {
  const [name, ...classes] = tag.split('.');
  return parent.append(name).attr('class', classes.join(' ') || null).text(text);
}

/**
 * @param {string} title
 * @param {string} subtitle
 * @return {D3Selection} the element that takes the sections
 */
function startPage(title, subtitle) {
  const body = d3.select('body');
  document.title = `memsamp: ${title}`;
  add(add(add(body, 'nav'), 'div'), 'b', 'memsamp');
  const main = add(body, 'main');
  add(main, 'h1', shorten(title, 300)).classed('long', title.length > 70);
  add(main, 'p.note', subtitle);
  add(body, 'footer',
      'Estimates are in italics, after ≈, dashed or hatched; point at one for its bounds. ' +
          'Drawn with D3 (BSD-3-Clause), whose notice is in the source of this page.');
  add(body, 'div.tooltip').attr('hidden', '');
  return main;
}

/**
 * @param {D3Selection} main
 * @param {string} id
 * @param {string} title
 * @return {D3Selection} a grid for its cards
 */
function addSection(main, id, title) {
  const section = add(main, 'section').attr('id', id);
  add(section, 'h2', title);
  add(d3.select('nav > div'), 'a', title).attr('href', `#${id}`);
  return add(section, 'div.cards');
}

/** @param {D3Selection} main */
function dropEmptySections(main) {
  for (const {parentNode: section} of main.selectAll('.cards:empty').nodes()) {
    d3.select(`nav a[href="#${section.id}"]`).remove();
    section.remove();
  }
}

/**
 * @param {D3Selection} cards
 * @param {{id?: string, title: string, note?: string, wide?: boolean}} options
 * @return {D3Selection}
 */
function addCard(cards, {id, title, note, wide}) {
  const card = add(cards, wide ? 'div.card.wide' : 'div.card').attr('id', id);
  add(card, 'h3', title);
  addNote(card, note);
  return card;
}

/**
 * @param {D3Selection} parent
 * @param {?string=} note
 */
function addNote(parent, note) {
  if (note) add(parent, 'p.note', note);
}

/**
 * @param {D3Selection} parent
 * @param {Array<[string, string]>} entries each a label and its colour
 */
function addLegend(parent, entries) {
  const legend = add(parent, 'div.legend');
  for (const [label, color] of entries) {
    const entry = add(legend, 'span').attr('title', label);
    add(entry, 'i').style('background', color);
    add(entry, 'span', shorten(label, 36));
  }
}

/**
 * A menu, and below it what `draw` makes of the item that is chosen.
 * @template T
 * @param {D3Selection} parent
 * @param {Array<T>} items
 * @param {function(T): string} label
 * @param {function(D3Selection, T): void} draw
 * @return {function(function(T): boolean): void} chooses the first item that passes a test
 */
function addChoice(parent, items, label, draw) {
  const menu = add(add(parent, 'div.controls'), 'select').attr('aria-label', 'What to show');
  const body = add(parent, 'div');
  const redraw = () => draw(body.text(''), items[menu.property('selectedIndex')]);
  for (const item of items) add(menu, 'option', shorten(label(item), 120));
  menu.on('change', redraw);
  redraw();
  return test => {
    menu.property('selectedIndex', Math.max(items.findIndex(test), 0));
    redraw();
  };
}

/**
 * @param {D3Selection} targets
 * @param {function(*): ?string} describe gets the datum under the pointer
 */
function addTooltip(targets, describe) {
  const tooltip = d3.select('.tooltip');
  targets.on('mouseleave.tooltip', () => tooltip.attr('hidden', ''));
  targets.on('mousemove.tooltip', datum => {
    const text = describe(datum);
    const {clientX, clientY} = d3.event;
    const box = tooltip.text(text).attr('hidden', text ? null : '').node();
    tooltip.style('left', `${Math.min(clientX + 14, innerWidth - box.offsetWidth - 20)}px`)
        .style('top', `${Math.min(clientY + 14, innerHeight - box.offsetHeight - 8)}px`);
  });
}
