// SPDX-License-Identifier: GPL-2.0
// The report's sections, in their order.

/**
 * @param {D3Selection} main
 * @param {Report} report
 */
function addFlowAndSharing(main, report) {
  const cards = addSection(main, 'data-flow', 'Data flow');
  if (report.flow) addFlow(cards, report);
  if (report.sharing !== undefined) addSharing(cards, report);
}

/** @param {Report} report */
function showPage(report) {
  const main = startPage(report.command || report.page.trace, describeRecording(report));
  addOverview(main, report);
  if (!report.seen.accesses) return;
  const findings = add(addSection(main, 'findings', 'Findings'), 'div.wide');
  for (const addPart
           of [addRanks, addCaches, addTimeAndRankings, addRegions, addPatterns, addFlowAndSharing])
    addPart(main, report);
  addFindings(findings, report);
  dropEmptySections(main);
}
