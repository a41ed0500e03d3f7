// SPDX-License-Identifier: GPL-2.0
// The answer: the advice, or else the plainest facts, each linked to its evidence.

/**
 * @typedef {Object} Finding
 * @property {string} title
 * @property {string=} cost
 * @property {string} subject the code and the data that it is about
 * @property {string} evidence
 * @property {string=} suggestion
 * @property {string[][]} links each a label, a card, and perhaps what to search for
 */

const FINDINGS_IN_FRONT = 3;

/** The title of each kind of advice, and the plot that shows it best. */
const ADVICE_KINDS = new Map([
  ['large-stride', ['A large stride', 'Steps', 'patterns']],
  ['pointer-chase', ['A pointer chase', 'Steps', 'patterns']],
  ['false-sharing', ['False sharing', 'Shared lines', 'sharing']],
  ['low-line-use', ['Little of each line is used', 'Fields', 'fields']],
  ['exceeds-cache', ['Too much data for the cache', 'Miss ratio', 'miss-ratio']],
  ['tlb-reach', ['Beyond the reach of the TLB', 'Heatmap', 'timeline']],
  ['set-conflict', ['Conflicts in cache sets', 'Steps', 'patterns']],
  ['unsorted-indices', ['Unsorted indices', 'Offsets', 'patterns']],
]);

/**
 * @param {Report} report
 * @param {Object} advice
 * @return {Finding}
 */
function findingOfAdvice(report, advice) {
  const [title, label, card] =
      ADVICE_KINDS.get(advice.kind) ?? [advice.kind, 'Miss ratio', 'miss-ratio'];
  const share = formatEstimate(advice.miss_share, formatPercent);
  const bounds = formatBounds({...advice.miss_share, method: null}, formatPercent);
  const plot = card === 'patterns' &&
          !report.patterns?.some(pattern => pattern.name.endsWith(advice.place)) ?
      ['Heatmap', 'timeline'] :
      [label, card, card === 'fields' ? advice.object : advice.place];
  return {
    title,
    cost: share && `${share} of L1 misses${bounds && ` (${bounds})`}`,
    subject: [advice.function, advice.place, advice.object].filter(Boolean).join(' · '),
    evidence: advice.evidence,
    suggestion: advice.suggestion,
    links: [
      advice.function && ['Instructions', 'instructions', advice.function],
      advice.object && ['Object', 'objects', advice.object],
      advice.place && ['Source lines', 'source', advice.place],
      plot,
    ].filter(Boolean),
  };
}

/** @param {Report} report @return {?Finding} */
function findCulprit(report) {
  const [culprit] = missesIn(report, 'function_misses');
  return culprit && {
    title: `${formatEstimate(shareOf(culprit), formatPercent)} of ${culprit.cache} misses`,
    subject: culprit.name,
    evidence:
        `This function has ${formatPercent(culprit.access_share)} of the ${unitOf(report)}, and ` +
        `${formatEstimate(culprit.miss_ratio, formatPercent)} of them miss.`,
    links: [['Instructions', 'instructions', culprit.name], ['Miss ratio', 'miss-ratio']],
  };
}

/** @param {Report} report @return {?Finding} */
function findHotObject(report) {
  const [object] = report.objects ?? [];
  return object && {
    title: `${formatEstimate(shareOf(object), formatPercent)} of ${unitOf(report)} in one object`,
    subject: object.name,
    evidence: [
      object.bytes && `It has ${formatBytes(object.bytes)}.`,
      object.class && `Its accesses are mostly ${object.class}.`,
      `The busiest instruction on it is in ${object.hottest_function}.`,
    ].filter(Boolean)
                  .join(' '),
    links: [['Object', 'objects', object.name], ['Heatmap', 'timeline'], ['Data flow', 'flow']],
  };
}

/** @param {Report} report @return {?Finding} */
function findHotLine(report) {
  const [line] = report.lines ?? [];
  const stride = line?.stride ? `, ${formatBytes(line.stride)} apart` : '';
  return line && {
    title: `${formatEstimate(shareOf(line), formatPercent)} of ${unitOf(report)} in one place`,
    subject: `${line.function} · ${line.place}`,
    evidence: [
      'No other line has more.',
      line.class && `Its accesses are ${line.class}${stride}.`,
      line.latency && `A load takes ${formatCount(line.latency)} cycles on average.`,
    ].filter(Boolean)
                  .join(' '),
    links: [['Instructions', 'instructions', line.place], ['Source lines', 'source', line.place]],
  };
}

/**
 * @param {D3Selection} parent
 * @param {Finding} finding
 */
function addFinding(parent, finding) {
  const card = add(parent, 'div.card.finding').classed('advice', Boolean(finding.suggestion));
  add(card, 'h3', finding.title);
  if (finding.cost) add(card, 'p.warning', finding.cost);
  add(card, 'p.name', shorten(finding.subject, 200));
  add(card, 'p', finding.evidence);
  if (finding.suggestion) add(card, 'p.suggestion', finding.suggestion);
  const links = add(card, 'div.links');
  for (const [label, id, wanted] of finding.links) {
    const target = d3.select(`#${id}.card`);
    if (!target.empty())
      add(links, 'a', `${label} →`)
          .attr('href', `#${id}`)
          .on('click', () => wanted && target.dispatch('reveal', {detail: wanted}));
  }
}

/**
 * Call it last: it links only to cards that exist. A card that can show a name
 * listens for the event "reveal".
 * @param {D3Selection} parent
 * @param {Report} report
 */
function addFindings(parent, report) {
  const advice = (report.advice ?? []).map(row => findingOfAdvice(report, row));
  const facts = [findCulprit, findHotObject, findHotLine].map(find => find(report)).filter(Boolean);
  const front = add(parent, 'div.findings');
  for (const finding of (advice.length ? advice : facts).slice(0, FINDINGS_IN_FRONT))
    addFinding(front, finding);
  if (report.advice !== undefined && !advice.length) addNote(parent, 'No known fault was found.');
  addNote(parent, report.advice_basis?.caveat);
  if (advice.length <= FINDINGS_IN_FRONT) return;
  const more = add(parent, 'details');
  add(more, 'summary', `${advice.length - FINDINGS_IN_FRONT} more`);
  const rest = add(more, 'div.findings');
  advice.slice(FINDINGS_IN_FRONT).forEach(finding => addFinding(rest, finding));
}
