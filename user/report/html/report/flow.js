// SPDX-License-Identifier: GPL-2.0
// A Sankey diagram: from the functions that write, through objects, to those that read.

const SANKEY = {
  width: 1200,
  margin: 250,
  node: 34,
  links: 24,
  least: 0.002
};

/**
 * @param {Report} report
 * @return {{links: Object[], format: Format}} the largest, in bytes or else in samples
 */
function flowLinksOf({flow}) {
  const hasBytes = flow.some(row => row.written?.value > 0 || row.read?.value > 0);
  const counted = count => ({value: count, low: count, high: count});
  const links = flow.flatMap(row => {
    const object = `object ${row.object}`;
    return [
      [`writer ${row.function}`, object, hasBytes ? row.written : counted(row.seen.stores)],
      [object, `reader ${row.function}`, hasBytes ? row.read : counted(row.seen.loads)],
    ].map(([source, target, amount]) => ({source, target, object, amount, value: amount?.value}));
  });
  const least = SANKEY.least * d3.sum(links, link => link.value);
  return {
    links: links.filter(link => link.value > least)
               .sort((a, b) => b.value - a.value)
               .slice(0, SANKEY.links),
    format: hasBytes ? formatBytes : count => `${formatCount(count)} samples`,
  };
}

/**
 * @param {D3Selection} card
 * @param {Object[]} links
 * @param {Format} format
 */
function drawSankey(card, links, format) {
  const objects = [...new Set(links.map(link => link.object))];
  /** @type {Object[]} the layout adds to each */
  const nodes = [...new Set(links.flatMap(link => [link.source, link.target]))].map(id => {
    const role = id.slice(0, id.indexOf(' '));
    return {id, role, name: id.slice(role.length + 1)};
  });
  const roles =
      ['writer', 'object', 'reader'].filter(role => nodes.some(node => node.role === role));
  const tallest = d3.max(roles, role => nodes.filter(node => node.role === role).length);
  const height = 140 + SANKEY.node * tallest;
  d3.sankey()
      .nodeId(node => node.id)
      .nodeAlign(node => roles.indexOf(node.role))
      .nodeWidth(12)
      .nodePadding(16)
      .extent([[SANKEY.margin, 8], [SANKEY.width - SANKEY.margin, height - 8]])({nodes, links});
  const svg = addCanvas(card, SANKEY.width, height, 'Data flow');
  const colorOf = id => seriesColor(objects.indexOf(id));
  for (const link of links) {
    const ribbon =
        addShape(svg, 'path.ribbon',
                 {d: d3.sankeyLinkHorizontal()(link), 'stroke-width': Math.max(link.width, 1)});
    addTooltip(
        ribbon.style('stroke', colorOf(link.object)),
        () => `${link.source.name} → ${link.target.name}\n${describePoint(link.amount, format)}`);
  }
  const about = links.every(link => isExact(link.amount)) ? '' : '≈ ';
  for (const {id, role, name, value, x0, x1, y0, y1} of nodes) {
    addShape(svg, 'rect', {x: x0, y: y0, width: x1 - x0, height: Math.max(y1 - y0, 1)})
        .style('fill', colorOf(id));
    const side = role === 'writer' ? {x: x0 - 6, 'text-anchor': 'end'} : {x: x1 + 6};
    add(addShape(svg, 'text.label', {...side, y: (y0 + y1) / 2 + 4}, shorten(name, 27)),
        'tspan.note', role === 'object' ? '' : ` ${about}${format(value)}`);
  }
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addFlow(cards, report) {
  const {links, format} = flowLinksOf(report);
  if (!links.length)
    return addAbsence(cards, 'flow', 'Data flow',
                      report.page.notes.flow ?? 'no bytes were seen to move.');
  const card = addCard(cards, {
    id: 'flow',
    title: 'Functions that write, objects, and functions that read',
    note: 'The largest flows of what instructions move, whether or not it reaches memory.',
    wide: true,
  });
  drawSankey(card, links, format);
}
