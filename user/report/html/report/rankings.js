// SPDX-License-Identifier: GPL-2.0
// The tables of functions, objects, lines and instructions, which follow the selection.

const PATTERN_COLUMNS = [
  textColumn('Pattern', row => row.class),
  numberColumn('Stride', row => row.stride, formatBytes),
];

/**
 * @param {Report} report
 * @param {string} heading
 * @param {function(Object): ?number} share
 * @return {Column}
 */
function seenShareColumn(report, heading, share) {
  return estimateColumn(heading, row => asSeen(report, share(row)), formatPercent);
}

/**
 * @param {Report} report
 * @param {string} key of the list of misses
 * @return {Column}
 */
function missColumn(report, key) {
  const shares = new Map(missesIn(report, key).map(row => [row.name, shareOf(row)]));
  return shareColumn(`Share of ${tellingCache(report)?.name} misses`, row => shares.get(row.name));
}

/** @param {Report} report @return {Object[]} what each table shows */
function rankingsOf(report) {
  const shares = [
    shareColumn('Share of selection', row => row.selected),
    shareColumn(`Share of ${unitOf(report)}`, shareOf),
  ];
  const cycles = numberColumn('Cycles', row => row.latency);
  const lineUse = seenShareColumn(report, 'Line use', row => row.line_use);
  const footprint = estimateColumn('Footprint', row => row.footprint, formatBytes);
  const code = [nameColumn('Line', row => row.place), nameColumn('Function', row => row.function)];
  const functions = [
    nameColumn('Function', row => row.name), ...shares, missColumn(report, 'function_misses'),
    seenShareColumn(report, 'Strided', row => row.classes?.strided),
    seenShareColumn(report, 'Irregular', row => row.classes?.irregular), lineUse, footprint, cycles,
    textColumn('Module', row => baseName(row.module))
  ];
  const objects = [
    nameColumn('Object', row => row.name), ...shares, missColumn(report, 'object_misses'),
    numberColumn('Size', row => row.bytes, formatBytes),
    seenShareColumn(report, 'Stores', row => row.stores), ...PATTERN_COLUMNS,
    textColumn('Kind', row => row.kind), nameColumn('From', row => row.site)
  ];
  const instructions = [
    nameColumn('Address', row => row.ip), ...code, ...shares, textColumn('Kind', row => row.kind),
    ...PATTERN_COLUMNS, textColumn('Address is', row => row.dependence), cycles,
    seenShareColumn(report, 'Miss rate', row => row.miss_rate)
  ];
  const lines = [...code, ...shares, ...PATTERN_COLUMNS, lineUse, footprint, cycles];
  return [
    {id: 'functions', title: 'Functions', columns: functions, of: 'site', key: functionKey},
    {id: 'objects', title: 'Objects', columns: objects, of: 'object', key: row => row.name},
    {id: 'lines', title: 'Lines', columns: lines, of: 'site', key: lineKey},
    {
      id: 'instructions',
      title: 'Instructions',
      columns: instructions,
      of: 'site',
      key: instructionKey
    },
  ];
}

/**
 * @param {Slice} slice
 * @param {string} words
 */
function describeSlice(slice, words) {
  const nameless = slice.nameless >= 0.001 ?
      ` ${formatPercent(slice.nameless)} of it is in code too rare to list.` :
      '';
  return `Only what is in the selection: ${words}, or ` +
      `${formatEstimate(slice.estimate(slice.shareOfRun), formatPercent)} of the run.${nameless} ` +
      'The other columns are of the whole run.';
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 * @param {Object} ranking one of rankingsOf()
 * @return {function(?Slice, string): void} shows a selection
 */
function addRanking(cards, report, {id, title, columns, of, key}) {
  const rows = report[id];
  const card = addCard(cards, {id, title, wide: true}).classed('short', true);
  const banner = add(card, 'p.selection');
  const table = new Table(card, columns, rows);
  if (rows.length >= report.page.top)
    addNote(card, `These are the hottest ${formatCount(rows.length)}; --top N sets how many.`);
  card.on('reveal', () => table.search(d3.event.detail));
  return (slice, words) => {
    banner.text(slice ? describeSlice(slice, words) : '');
    table.show(columns, slice ? slice.rank(of, key, rows) : rows);
  };
}

/**
 * @param {D3Selection} main
 * @param {Report} report
 */
function addTimeAndRankings(main, report) {
  const time = addSection(main, 'time', 'Time');
  const cards = addSection(main, 'rankings', 'Code and objects');
  const followers = rankingsOf(report)
                        .filter(ranking => report[ranking.id])
                        .map(ranking => addRanking(cards, report, ranking));
  if (report.heatmap)
    addExplorer(time, report, (part, words) => {
      const slice = part && new Slice(report, part);
      followers.forEach(follow => follow(slice, words));
    });
  if (report.lines) addSource(cards, report);
  if (report.fields?.length) addFields(cards, report);
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addFields(cards, report) {
  const card = addCard(cards, {id: 'fields', title: 'Fields', wide: true}).classed('short', true);
  const table =
      new Table(card,
                [
                  nameColumn('Object', row => row.object), nameColumn('Field', row => row.name),
                  shareColumn(`Share of ${unitOf(report)}`, shareOf),
                  seenShareColumn(report, 'Of its object', row => row.of_object),
                  seenShareColumn(report, 'Stores', row => row.stores), ...PATTERN_COLUMNS
                ],
                report.fields);
  card.on('reveal', () => table.search(d3.event.detail));
}
