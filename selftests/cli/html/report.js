// SPDX-License-Identifier: GPL-2.0
// Uses the pages that html.sh wrote. The arguments are those that need only open.
'use strict';

const {Browser} = require('./browser.js');

const TIMELINE = '#timeline svg svg:nth-of-type(1) .surface';
const HEATMAP = '#timeline svg svg:nth-of-type(2) .surface';
const browser = new Browser();

/**
 * @param {string} name
 * @param {*} expected
 * @param {*} actual
 */
function check(name, expected, actual) {
  console.log([name, JSON.stringify(expected), JSON.stringify(actual)].join('\t'));
}

/**
 * @param {string} card
 * @param {number} number from 1
 */
const column = (card, number) => browser.texts(`#${card} td:nth-child(${number})`);

/** @param {string} selector */
const count = async selector => (await browser.texts(selector)).length;

/** @param {string} page */
async function checkQuiet(page) {
  check(`${page}: no console error and no request`, [],
        [...browser.complaints, ...browser.requests]);
  check(`${page}: no number is missing, and every link leads somewhere`, [],
        await browser.run(() => [...document.querySelector('main').innerHTML.match(
                                     /.{20}\b(NaN|undefined|null|Infinity)\b/g) ??
                                     [],
                                 ...[...document.links]
                                     .map(link => link.hash)
                                     .filter(id => !document.querySelector(id))]));
}

async function checkTables() {
  check('functions come hottest first', ['scan', 'fill', 'probe'], await column('functions', 1));
  check('exact shares are plain', ['50.0%', '33.3%', '16.7%'], await column('functions', 2));
  await browser.click('#functions th');
  check('a heading sorts', ['fill', 'probe', 'scan'], await column('functions', 1));
  await browser.click('#functions th');
  check('and then reverses', ['scan', 'probe', 'fill'], await column('functions', 1));
  await browser.click('#functions th:nth-child(2)');
  check('shares sort as numbers', ['scan', 'fill', 'probe'], await column('functions', 1));
  await browser.type('#lines input', 'PROB');
  check('a search keeps what matches', ['app.c:30'], await column('lines', 1));
  await browser.click('.finding:last-child a[href="#instructions"]');
  check('a finding leads to its instructions', ['scan'], await column('instructions', 3));
}

async function checkSelection() {
  const selected = async () => [await column('functions', 1), await column('functions', 2)];
  await browser.drag(TIMELINE, [0.6, 0.5], [0.9, 0.5]);
  check('a time filters the tables', [['scan', 'probe'], ['75.0%', '25.0%']], await selected());
  check('that of objects too', ['75.0%', '25.0%'], await column('objects', 2));
  await browser.drag(HEATMAP, [0.6, 0.02], [0.9, 0.2]);
  check('so do a time and addresses', [['probe'], ['100.0%']], await selected());
  await browser.click(TIMELINE, [0.2, 0.05]);
  check('and a phase', 'fill', (await column('functions', 1))[0]);
  await browser.click('#timeline button:nth-of-type(3)');
  check('until it is cleared', ['50.0%', '33.3%', '16.7%'], await column('functions', 2));
}

async function checkZoom() {
  const picture = () =>
      browser.run(() => ['x', 'width', 'height'].map(
                      name => +document.querySelector('.heat').getAttribute(name)));
  const [, width, height] = await picture();
  const zoom = async () => {
    const [, newWidth, newHeight] = await picture();
    return [Math.sign(Math.round(newWidth - width)), Math.sign(Math.round(newHeight - height))];
  };
  const ticks = await browser.texts('#timeline .tick');
  await browser.wheel(TIMELINE, -400);
  check('the wheel zooms the timeline in time', [1, 0], await zoom());
  check('and its axis follows', false, ticks[0] === (await browser.texts('#timeline .tick'))[0]);
  await browser.wheel(HEATMAP, -400);
  check('and the heatmap both ways', [1, 1], await zoom());
  const [before] = await picture();
  await browser.drag(HEATMAP, [0.6, 0.5], [0.4, 0.5], true);
  check('a drag with Shift pans', true, (await picture())[0] < before);
  await browser.click('#timeline button:nth-of-type(2)');
  check('a button zooms out', [0, 0], await zoom());
  await browser.drag(HEATMAP, [0.6, 0.1], [0.9, 0.4]);
  await browser.click('#timeline button:nth-of-type(1)');
  check('and one to the selection', [1, 1], await zoom());
}

async function checkKnown() {
  await browser.open('known.html');
  const plots = [
    '#miss-ratio .curve', '#footprint .curve', '#reuse .column', '#timeline .phase', '.region',
    '#affinity rect', '#patterns .dots', '#patterns .curve', '#patterns .column', '.ribbon'
  ];
  const counts = await Promise.all(plots.map(count));
  check('every plot is drawn', [], plots.filter((_, i) => !counts[i]));
  check('counts do not look like estimates', 0, await count('#miss-ratio .estimate'));
  check('a median that is known only to its bin is a range', true,
        (await browser.texts('#patterns p')).some(text => /step of [\d,]+ to /.test(text)));
  await checkTables();
  await checkSelection();
  await checkZoom();
  await checkQuiet('known.html');
}

async function checkOthers() {
  await browser.open('sampled.html', {scheme: 'dark'});
  check('estimates look different', [1, 3], [
    await count('#miss-ratio .curve.estimate'), await count('#functions td:nth-child(2).estimate')
  ]);
  check('the page can be dark', 'rgb(15, 19, 26)',
        await browser.run(() => getComputedStyle(document.body).backgroundColor));
  await checkQuiet('sampled.html');

  await browser.open('names.html');
  check('names stay text',
        ['</script><script>console.log(1)</script>', '<!--<script>', '<img src=x>', 'bad\ufffd'],
        await column('functions', 1));
  await checkQuiet('names.html');

  await browser.open('points.html');
  check('points show levels and latency', [6, ['200', '4']],
        [await count('#levels .column'), await column('latency', 3)]);
  check('and say in a line what they cannot show', 1, await count('p#footprint'));
  await checkQuiet('points.html');

  await browser.open('source.html');
  check('source text is shown when asked for', true,
        (await browser.texts('#source td.code')).some(text => text.includes('/* <b>hot</b> */')));
  await checkQuiet('source.html');
}

async function checkThreadsAndRanks() {
  await browser.open('shared.html');
  check('the page opens on the advice', ['False sharing'], await browser.texts('.finding h3'));
  await browser.click('.finding a[href="#sharing"]');
  check('which leads to the line and its two sides', ['false', 'store', 'store'],
        await browser.texts(':target td:nth-child(2)'));
  await checkQuiet('shared.html');

  await browser.open('two.html');
  check('each rank has a row', 2, await count('#ranks tbody tr'));
  await checkQuiet('two.html');
}

async function checkRest() {
  for (const page of process.argv.slice(2)) {
    await browser.open(page);
    await checkQuiet(page);
  }
}

checkKnown()
    .then(checkOthers)
    .then(checkThreadsAndRanks)
    .then(checkRest)
    .finally(() => browser.close());
