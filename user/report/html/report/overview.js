// SPDX-License-Identifier: GPL-2.0
// The run in a few figures, and what the trace misses.

/** @param {Report} report */
function describeRecording(report) {
  const {seen, mode} = report;
  return [
    report.page.trace + (report.page.traces > 1 ? ` and ${report.page.traces - 1} more` : ''),
    `source ${report.source ?? 'unknown'}${mode ? ` in ${mode} mode` : ''}`,
    report.host && `on ${report.host}`,
    formatSeconds(report.seconds),
    `${formatCount(seen.accesses)} accesses seen`,
    `${formatCount(seen.threads)} thread${seen.threads === 1 ? '' : 's'}`,
    `blocks of ${formatBytes(report.block)}`,
  ].filter(Boolean)
      .join(' · ');
}

/** @param {Report} report @return {string[]} */
function caveatsOf(report) {
  const {lost, seen} = report;
  const unseen = Object.values(report.unseen ?? {});
  const shortened = Object.keys(report.shortened);
  return [
    report.notice && `This was ${report.notice}.`,
    !report.complete && 'The file is cut short: the end of the run is missing.',
    report.page.summary && 'This is a summary: the other views need the traces.',
    report.guard && `Only this was recorded: ${report.guard}.`,
    report.filtered && 'Filters were given: every figure is of the accesses that they keep.',
    !seen.accesses && 'There are no accesses to show.',
    seen.accesses && unitOf(report) !== 'accesses' &&
        `Shares are of ${unitOf(report)} here, not of accesses.`,
    (lost.records || lost.windows) &&
        `Lost: ${formatCount(lost.records)} records and ${formatCount(lost.windows)} windows.`,
    unseen.length && `Not seen: ${unseen.map(cause => cause.description).join('; ')}.`,
    report.shortfall && 'Too few windows to predict the whole run, so there are only bounds.',
    shortened.length && `To keep this page small, these lists are cut: ${shortened.join(', ')}.`,
  ].filter(Boolean);
}

/**
 * @param {D3Selection} tiles
 * @param {string} label
 * @param {?Estimate} estimate
 * @param {Format} format
 */
function addTile(tiles, label, estimate, format) {
  if (!estimate || !formatEstimate(estimate, format)) return;
  const tile = add(tiles, 'div');
  add(tile, 'div.note', label);
  drawEstimate(add(tile, 'div.figure'), estimate, format);
  add(tile, 'div.note',
      isKnown(estimate.high) ? formatBounds({...estimate, method: null}, format) : estimate.method);
}

/**
 * @param {D3Selection} main
 * @param {Report} report
 */
function addOverview(main, report) {
  const tiles = add(main, 'div.tiles');
  const missing = unitOf(report) === 'accesses' ? 'Misses in' : 'Samples that miss';
  addTile(tiles, 'Accesses', report.accesses, formatRough);
  addTile(tiles, 'Data touched', report.data_size, formatBytes);
  addTile(tiles, 'Irregular', asSeen(report, report.classes.irregular), formatPercent);
  for (const cache of report.caches ?? [])
    addTile(tiles, `${missing} ${cache.name} ${cache.bytes ? `(${formatBytes(cache.bytes)})` : ''}`,
            cache, formatPercent);
  for (const caveat of caveatsOf(report)) add(main, 'p.warning', caveat);
}
