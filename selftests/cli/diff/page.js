// SPDX-License-Identifier: GPL-2.0
// Uses the page that diff.sh wrote, of rows against columns.
'use strict';

const {Browser} = require('../html/browser.js');

const browser = new Browser();

async function checkPage() {
  await browser.open('diff.html');
  const checks = [
    [
      'the page opens on what changed', true,
      (await browser.texts('.finding h3')).includes('sum_grid')
    ],
    ['and draws both curves', 2, (await browser.texts('#totals .curve')).length],
    ['with no error and no request', [], [...browser.complaints, ...browser.requests]],
  ];
  for (const [name, ...values] of checks) {
    console.log([name, ...values.map(value => JSON.stringify(value))].join('\t'));
  }
}

checkPage().finally(() => browser.close());
