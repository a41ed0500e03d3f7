// SPDX-License-Identifier: GPL-2.0
// Miss ratio, footprint, reuse, and what served the samples.

const LEVELS = ['L1', 'LFB', 'L2', 'L3', 'DRAM', 'remote'];
const SLOWEST_SHOWN = 200;

/** @param {Estimate} point */
const isDrawable = point => isKnown(point.value) || (isKnown(point.low) && isKnown(point.high));

/**
 * @param {Estimate} point
 * @param {Format} format
 */
const describePoint = (point, format) =>
    `${formatEstimate(point, format)}\n${formatBounds(point, format)}`;

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addMissRatio(cards, report) {
  const points = report.miss_ratio.filter(isDrawable);
  const note = report.page.notes.miss_ratio;
  if (!points.length || hasOnlyPoints(report))
    return addAbsence(cards, 'miss-ratio', 'Miss-ratio curve', note ?? NEEDS_WINDOWS);
  const marks = report.caches.filter(cache => cache.bytes);
  const card = addCard(cards, {
    id: 'miss-ratio',
    title: 'Miss ratio by cache size',
    note: 'A fully associative LRU cache for each thread. Upright lines are the machine\'s own.',
  });
  const plot = addPlot(
      card, powersAxis([...points, ...marks].map(point => point.bytes), 'cache size', formatBytes),
      linearAxis(points.map(point => point.high ?? point.value), 'misses per access',
                 d3.format('~%')));
  let free = 0;  // where the last label ends
  for (const {name, bytes} of marks) {
    const x = plot.x(bytes), [y1, y2] = plot.y.range();
    const isCrowded = x - 3 * name.length < free;
    addShape(plot.svg, 'line.mark', {x1: x, x2: x, y1, y2: y2 - 3});
    addShape(plot.svg, 'text.label',
             isCrowded ? {x: x + 3, y: y2 + 12} : {x, y: y2 - 7, 'text-anchor': 'middle'}, name);
    free = isCrowded ? free : x + 3 * name.length + 4;
  }
  drawCurve(plot, points, point => point.bytes,
            point => `${formatBytes(point.bytes)}: ${describePoint(point, formatPercent)}`);
  addNote(card, note);
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addFootprint(cards, report) {
  const points = report.footprint.filter(isDrawable);
  if (!points.length)
    return addAbsence(cards, 'footprint', 'Footprint',
                      report.page.notes.footprint ?? NEEDS_WINDOWS);
  const card = addCard(cards, {
    id: 'footprint',
    title: 'Footprint',
    note: 'The data that so many consecutive accesses of a thread touch, on average.',
  });
  const sizes = points.flatMap(point => [point.value, point.low, point.high]).filter(Boolean);
  const plot = addPlot(
      card, powersAxis(points.map(point => point.accesses), 'accesses in a row', formatRough),
      powersAxis(sizes, 'data touched', formatBytes));
  const floor = plot.y.domain()[0];
  drawCurve(
      plot, points.map(point => point.low === 0 ? {...point, low: floor} : point),
      point => point.accesses,
      point => `${formatCount(point.accesses)} accesses: ${describePoint(point, formatBytes)}`);
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addReuse(cards, report) {
  const {histogram, cold_weight: cold} = report.reuse;
  const octaveOf = bin => bin.from && Math.floor(Math.log2(bin.from)) + 1;
  const used = histogram.filter(bin => bin.weight > 0);
  if (!used.length)
    return addAbsence(cards, 'reuse', 'Reuse distance',
                      report.page.notes.reuse ?? 'no block was seen twice in a row of accesses.');
  const total = cold + d3.sum(used, bin => bin.weight);
  const bins = d3.range(d3.max(used, octaveOf) + 1).map(octave => {
    const from = Math.floor(2 ** (octave - 1));
    return {
      label: formatRough(from),
      detail: `${formatCount(from)} to ${formatCount(2 ** octave - 1)} blocks`,
      share: d3.sum(used, bin => octaveOf(bin) === octave ? bin.weight : 0) / total,
    };
  });
  const card = addCard(cards, {
    id: 'reuse',
    title: 'Reuse distance',
    note: isSampled(report) ? 'Reuse that is longer than a window counts as a first use.' :
                              'An access hits in a cache with more blocks than its distance.',
  });
  addHistogram(card, [...bins, {label: 'first use', share: cold / total}], {
    across: 'other blocks touched in between',
    up: `share of ${unitOf(report)}`,
    isEstimate: isSampled(report),
  });
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addCulprits(cards, report) {
  const rows = report.function_misses.filter(row => isKnown(row.share));
  if (!rows.length) return;
  const card = addCard(cards, {id: 'culprits', title: 'Functions that miss most'});
  const caches = [...new Set(rows.map(row => row.cache))];
  const columns = [
    nameColumn('Function', row => row.name),
    shareColumn('Share of misses', shareOf),
    estimateColumn('Miss ratio', row => row.miss_ratio, formatPercent),
  ];
  addChoice(card.classed('short', true), caches, cache => `in ${cache}`,
            (body, cache) => new Table(body, columns, rows.filter(row => row.cache === cache)));
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addLevels(cards, report) {
  const {levels, seen, latency_total: cycles} = report;
  if (!levels && !cycles)
    return addAbsence(cards, 'levels', 'Latency and cache level',
                      'these need hardware; record with --source pebs, power8 or perf.');
  if (levels) {
    const bins = LEVELS.map(label => ({
                              label,
                              share: levels[label] / seen.accesses,
                              detail: `${label}, ${formatCount(levels[label])} samples`,
                            }));
    addHistogram(addCard(cards, {id: 'levels', title: 'What served the samples'}), bins,
                 {across: 'level', up: 'share of samples'});
  }
  if (!cycles || !report.lines) return;
  const card = addCard(cards, {
    id: 'latency',
    title: 'Latency',
    note: `${formatCount(cycles / seen.latencies)} cycles on average, in ` +
        `${formatCount(seen.latencies)} samples.`,
  });
  const slowest = report.lines.filter(line => line.latency)
                      .sort((a, b) => b.latency * b.seen - a.latency * a.seen);
  new Table(card.classed('short', true),
            [
              nameColumn('Line', line => line.place),
              numberColumn('Samples', line => line.seen),
              numberColumn('Mean cycles', line => line.latency),
            ],
            slowest.slice(0, SLOWEST_SHOWN));
}

/**
 * @param {D3Selection} main
 * @param {Report} report
 */
function addCaches(main, report) {
  const cards = addSection(main, 'caches', 'Caches');
  if (report.miss_ratio) addMissRatio(cards, report);
  if (report.function_misses) addCulprits(cards, report);
  if (report.footprint) addFootprint(cards, report);
  if (report.reuse) addReuse(cards, report);
  addLevels(cards, report);
}
