// SPDX-License-Identifier: GPL-2.0
// The lines of each source file in their order, with their figures.

const FILES_SHOWN = 30;

/**
 * @param {Report} report
 * @return {Array<{path: string, share: number, lines: Object[]}>} hottest first
 */
function sourceFilesOf(report) {
  const files = new Map();
  for (const row of report.lines.filter(row => row.file && row.line)) {
    const file = files.get(row.file) ?? {path: row.file, share: 0, lines: new Map()};
    file.share += shareOf(row).value;
    file.lines.set(row.line, row);
    files.set(row.file, file);
  }
  for (const {file, line, text} of report.excerpts ?? []) {
    const lines = files.get(file)?.lines;
    lines?.set(line, {...lines.get(line), line, text});
  }
  return [...files.values()]
      .sort((a, b) => b.share - a.share)
      .slice(0, FILES_SHOWN)
      .map(file => ({...file, lines: [...file.lines.values()].sort((a, b) => a.line - b.line)}));
}

/**
 * @param {D3Selection} parent
 * @param {Report} report
 * @param {Object[]} lines
 */
function addListing(parent, report, lines) {
  const hasText = lines.some(row => isKnown(row.text));
  const columns = [
    shareColumn(`Share of ${unitOf(report)}`, shareOf),
    ...PATTERN_COLUMNS,
    numberColumn('Line', row => row.line, String),
    hasText ? nameColumn('Source', row => row.text) : nameColumn('Function', row => row.function),
  ];
  const table = add(add(parent, 'div.scroll'), 'table.listing');
  const head = add(add(table, 'thead'), 'tr'), body = add(table, 'tbody');
  columns.forEach(column => add(head, column.isText ? 'th.text.note' : 'th.note', column.heading));
  lines.forEach((row, i) => {
    const line = add(body, 'tr').datum(row);
    drawCells(line.classed('apart', hasText && row.line > lines[i - 1]?.line + 1), columns, row);
    line.select('td:last-child').classed('code', true);
  });
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 */
function addSource(cards, report) {
  const files = sourceFilesOf(report);
  if (!files.length)
    return addAbsence(cards, 'source', 'Source lines', 'none are known; compile with -g.');
  const note = !report.excerpts ? 'For their text, write this page with --with-source.' :
      report.excerpts.length    ? 'The text is that of the files when this page was written.' :
                                  'No source file is at the path that the trace gives.';
  const card = addCard(cards, {id: 'source', title: 'Source lines', note, wide: true});
  const choose =
      addChoice(card, files, file => `${baseName(file.path)} (${formatPercent(file.share)})`,
                (body, file) => addListing(body, report, file.lines));
  card.on('reveal', () => {
    const isWanted = row => row.place === d3.event.detail;
    choose(file => file.lines.some(isWanted));
    const line = card.selectAll('tbody tr').filter(isWanted).classed('wanted', true).node();
    line?.closest('.scroll').scrollTo(0, line.offsetTop - 120);
  });
}
