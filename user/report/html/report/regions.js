// SPDX-License-Identifier: GPL-2.0
// The tree of hot regions, and their affinity.

const MATRIX = {
  width: 570,
  left: 190,
  row: 18,
  axis: 36
};
const TREE = {
  width: 1200,
  row: 30
};

const AFFINITY_MEASURES = [
  {key: 'sa', label: 'anticipation: how often the other follows before the next use'},
  {key: 'sd', label: 'density: the other\'s share of the accesses in between'},
];

/** @param {Object} region */
function describeContents({object, object_part: part}) {
  if (part < 0.5) return `${object} and others`;
  return part < 0.9 ? `mostly ${object}` : object;
}

/**
 * Each region lies below its parent, as wide as its share.
 * @param {D3Selection} card
 * @param {Report} report
 */
function drawRegionTree(card, report) {
  const {regions} = report;
  const depth = d3.max(regions, region => region.depth) + 1;
  const svg = addCanvas(card, TREE.width, depth * TREE.row, 'The tree of regions');
  const objects = [...new Set(regions.map(region => region.object))];
  const free = new Map([[null, 0]]);  // where the next child of each region starts
  for (const region of regions) {
    const x = free.get(region.parent), y = region.depth * TREE.row;
    const width = shareOf(region).value * TREE.width || 0;
    const label = `${region.id}: ${describeContents(region)}, ${formatBytes(region.bytes)}`;
    free.set(region.parent, x + width).set(region.id, x);
    const box = addShape(svg, 'rect.region', {x, y, width, height: TREE.row, rx: 4});
    addTooltip(box.style('fill', seriesColor(objects.indexOf(region.object))),
               () => `${label}\n${formatEstimate(shareOf(region), formatPercent)}`);
    if (width > 30)
      addShape(svg, 'text.label', {x: x + 6, y: y + 19}, shorten(label, (width - 8) / 6.5));
  }
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addRegionTree(cards, report) {
  const card = addCard(cards, {
    id: 'region-tree',
    title: 'Hot ranges of addresses',
    note: `Each is as wide as its share of ${unitOf(report)}, above the hot ranges inside it.`,
    wide: true,
  });
  drawRegionTree(card, report);
  new Table(card.classed('short', true),
            [
              numberColumn('Region', row => row.id),
              nameColumn('Main object', row => '· '.repeat(row.depth) + row.object),
              nameColumn('Mostly from', row => row.function),
              nameColumn('Start', row => row.start),
              numberColumn('Size', row => row.bytes, formatBytes),
              shareColumn(`Share of ${unitOf(report)}`, shareOf),
              numberColumn('Mean reuse distance', row => row.distance, formatRough),
            ],
            report.regions);
}

/**
 * @param {D3Selection} parent
 * @param {Object[]} pairs
 * @param {{row: function(Object): string, column: function(Object): number, across: string}} axes
 * @param {string} measure
 */
function drawMatrix(parent, pairs, {row, column, across}, measure) {
  const rows = [...new Set(pairs.map(row))];
  const height = rows.length * Math.max(MATRIX.row, Math.min(40, 200 / rows.length));
  const y = d3.scaleBand().domain(rows).range([0, height]).padding(0.06);
  const x = d3.scaleBand().domain(pairs.map(column).sort(d3.ascending));
  x.range([MATRIX.left, MATRIX.width]).padding(0.06);
  const svg = addCanvas(parent, MATRIX.width, height + MATRIX.axis, `Affinity by ${across}`);
  for (const pair of pairs.filter(pair => isKnown(pair[measure]))) {
    const cell = addShape(svg, 'rect', {
      x: x(column(pair)),
      y: y(row(pair)),
      width: x.bandwidth(),
      height: y.bandwidth(),
      fill: d3.interpolateViridis(pair[measure]),
    });
    addTooltip(cell,
               () => `${row(pair)}\n${across}: ${column(pair)}\n` +
                   `anticipation ${formatPercent(pair.sa)}, density ${formatPercent(pair.sd)}` +
                   (isKnown(pair.si) ? `\n${formatRough(pair.si)} accesses in between` : ''));
  }
  addShape(svg, 'g.axis', {transform: `translate(0,${height})`}).call(d3.axisBottom(x));
  addShape(svg, 'g.axis', {
    transform: `translate(${MATRIX.left},0)`
  }).call(d3.axisLeft(y).tickFormat(label => shorten(label, 28)));
  addShape(svg, 'text',
           {x: d3.mean(x.range()), y: height + MATRIX.axis - 3, 'text-anchor': 'middle'}, across);
  addRamp(parent, '0%', '100%');
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addAffinity(cards, report) {
  const {affinity, regions} = report;
  if (!affinity) return addAbsence(cards, 'affinity', 'Affinity', NEEDS_WINDOWS);
  const matrices = [
    {
      id: 'affinity',
      title: 'Affinity between regions',
      pairs: affinity.regions,
      row: pair => `${pair.region}: ${regions[pair.region]?.object ?? ''}`,
      column: pair => pair.other,
      across: 'the other region',
    },
    {
      id: 'block-affinity',
      title: 'Affinity around the hottest blocks',
      pairs: affinity.blocks,
      row: pair => `${pair.region}: ${pair.address}`,
      column: pair => pair.offset,
      across: 'blocks away',
    },
  ];
  for (const matrix of matrices) {
    const {id, title, pairs} = matrix;
    if (!pairs?.length) {
      addAbsence(cards, id, title, 'no two hot places were used together.');
      continue;
    }
    const note =
        `From ${formatCount(affinity.windows)} of ${formatCount(affinity.of_windows)} windows.`;
    addChoice(addCard(cards, {id, title, note}), AFFINITY_MEASURES, measure => measure.label,
              (body, measure) => drawMatrix(body, pairs, matrix, measure.key));
  }
}

/**
 * @param {D3Selection} main
 * @param {Report} report
 */
function addRegions(main, report) {
  if (!report.regions?.length) return;
  const cards = addSection(main, 'regions', 'Regions');
  addRegionTree(cards, report);
  addAffinity(cards, report);
}
