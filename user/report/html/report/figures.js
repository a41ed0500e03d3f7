// SPDX-License-Identifier: GPL-2.0
// What all parts of the report read from its data.

/** @typedef {Object} Report what "msctl report --json" prints, and what page.c adds */

/** @param {Report} report */
const isSampled = report => !(report.ratio.actual >= 1);

/** @param {Report} report */
const hasOnlyPoints = ({seen}) => seen.windows >= seen.accesses;

/**
 * @param {Report} report
 * @param {?number} value of the accesses that were seen
 * @return {Estimate} exact only if all were
 */
function asSeen(report, value) {
  return isSampled(report) ? {value, method: 'from the samples'} : {value, low: value, high: value};
}

/** @param {Report} report @return {string} what shares are of */
function unitOf(report) {
  return {accesses: 'accesses', events: 'events', time: 'time'}[report.weight_unit] ?? 'samples';
}

/**
 * @param {Object} row of a ranking
 * @return {Estimate} its share, which is of time if nothing else is known
 */
function shareOf(row) {
  if (isKnown(row.share)) return {value: row.share, low: row.share_low, high: row.share_high};
  return {value: row.time_share, low: row.time_share_low, high: row.time_share_high};
}

/**
 * @param {Report} report
 * @return {?Object} the smallest that misses, which the advice speaks of too
 */
function tellingCache(report) {
  return report.caches?.find(cache => cache.value > 0);
}

/**
 * @param {Report} report
 * @param {string} key of the list of misses
 * @return {Object[]} its rows for the telling cache
 */
function missesIn(report, key) {
  const cache = tellingCache(report);
  return (report[key] ?? []).filter(row => row.cache === cache?.name && isKnown(row.share));
}

/**
 * Says in one line why something is not shown.
 * @param {D3Selection} cards
 * @param {string} id
 * @param {string} title
 * @param {string} reason
 */
function addAbsence(cards, id, title, reason) {
  add(cards, 'p.note.absence', `${title}: ${reason.replace(/^none: /, '')}`).attr('id', id);
}

const NEEDS_WINDOWS = 'this needs consecutive accesses; record with --source burst or pt.';
