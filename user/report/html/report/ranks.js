// SPDX-License-Identifier: GPL-2.0
// The ranks of a job side by side, and those that stand out.

/** The label and the format of each measure. */
/** @type {Map<string, [string, Format]>} */
const RANK_MEASURES = new Map([
  ['accesses', ['accesses', formatRough]],
  ['data_size', ['data touched', formatBytes]],
  ['miss_ratio_32k', ['miss ratio in 32 KiB', formatPercent]],
  ['miss_ratio_1m', ['miss ratio in 1 MiB', formatPercent]],
]);

/** @param {Object} row of the spread or the outliers @return {[string, Format]} */
const measureOf = row =>
    RANK_MEASURES.get(row.measure) ?? [`share of ${row.function ?? row.measure}`, formatPercent];

/**
 * @param {Report} report
 * @param {string} heading
 * @param {string} key
 * @return {Column} each of whose rows is in its own measure
 */
function measureColumn(report, heading, key) {
  const draw = (cell, row) => drawEstimate(cell, asSeen(report, row[key]), measureOf(row)[1]);
  return {heading, value: row => row[key], draw};
}

/**
 * @param {D3Selection} main
 * @param {Report} report
 */
function addRanks(main, report) {
  if (!(report.ranks?.length > 1)) return;
  const cards = addSection(main, 'job', 'Ranks');
  const addTable = (options, columns, rows) =>
      new Table(addCard(cards, options).classed('short', true), columns, rows);
  const names = [
    numberColumn('Rank', row => row.rank, String),
    nameColumn('Host', row => row.host),
    numberColumn('Process', row => row.pid, String),
  ];
  const measure = textColumn('Measure', row => measureOf(row)[0]);
  const [least, median, most, value] = ['Least', 'Median', 'Most', 'Value'].map(
      heading => measureColumn(report, heading, heading.toLowerCase()));
  const ranks = [
    ...names,
    estimateColumn('Accesses', row => row.accesses, formatRough),
    estimateColumn('Data touched', row => row.data_size, formatBytes),
    seenShareColumn(report, 'Irregular', row => row.classes.irregular),
    shareColumn('Misses in 32 KiB', row => asSeen(report, row.miss_ratio_32k)),
    shareColumn('Misses in 1 MiB', row => asSeen(report, row.miss_ratio_1m)),
    textColumn('Outlier', row => row.outlier ? 'outlier' : null),
  ];
  addTable({id: 'ranks', title: 'Each rank', wide: true}, ranks, report.ranks);
  addTable({id: 'spread', title: 'The spread'}, [measure, least, median, most], report.rank_spread);
  if (report.rank_outliers.length)
    addTable({id: 'outliers', title: 'Outliers'}, [...names, measure, value, median],
             report.rank_outliers);
  else
    addAbsence(cards, 'outliers', 'Outliers', report.page.notes.rank_outliers);
}
