// SPDX-License-Identifier: GPL-2.0
// Drives headless Chromium over its debugging pipe. $CHROMIUM names the program.
'use strict';

const {spawn} = require('child_process');
const {once} = require('events');
const fs = require('fs');
const {pathToFileURL} = require('url');

const FLAGS = [
  '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
  '--disable-background-networking', '--disable-component-update', '--disable-dev-shm-usage',
  '--hide-scrollbars', '--remote-debugging-pipe'
];
const SHIFT = 8;

class Browser {
  constructor() {
    this.profile = fs.mkdtempSync('chromium.');
    const sandbox = process.getuid() === 0 ? ['--no-sandbox'] : [];
    this.child = spawn(process.env.CHROMIUM ?? 'chromium',
                       [...FLAGS, ...sandbox, `--user-data-dir=${this.profile}`],
                       {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
    this.waiting = new Map();
    this.nrSent = 0;
    /** Of the open page: what it logged or threw, and what it asked for. */
    this.complaints = [];
    this.requests = [];
    let rest = '';
    this.child.stdio[4].setEncoding('utf8').on('data', text => {
      const messages = (rest + text).split('\0');
      rest = messages.pop();
      messages.forEach(message => this.receive(JSON.parse(message)));
    });
    this.child.on('exit', () => this.waiting.forEach(wake => wake({error: 'Chromium has ended'})));
  }

  /** @param {Object} message */
  receive(message) {
    const {id, method, params} = message;
    this.waiting.get(id ?? method)?.(message);
    this.waiting.delete(id ?? method);
    if (['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded'].includes(method))
      this.complaints.push(params.exceptionDetails?.exception?.description ??
                           JSON.stringify(params));
    if (method === 'Network.requestWillBeSent' && params.request.url !== this.url &&
        !params.request.url.startsWith('data:'))
      this.requests.push(params.request.url);
  }

  /** @param {number|string} key the id of a reply, or the name of an event */
  async expect(key) {
    const {error, result} = await new Promise(resolve => this.waiting.set(key, resolve));
    if (error) throw new Error(JSON.stringify(error));
    return result;
  }

  /**
   * @param {string} method
   * @param {Object=} params
   */
  send(method, params) {
    const id = ++this.nrSent;
    this.child.stdio[3].write(`${JSON.stringify({id, method, params, sessionId: this.session})}\0`);
    return this.expect(id);
  }

  async attach() {
    const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
    this.session = (await this.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
    for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await this.send(`${domain}.enable`);
  }

  /**
   * @param {string} path
   * @param {{width?: number, height?: number, scheme?: string}} screen
   */
  async open(path, {width = 1280, height = 800, scheme = 'light'} = {}) {
    if (!this.session) await this.attach();
    await this.send('Emulation.setDeviceMetricsOverride',
                    {width, height, deviceScaleFactor: 1, mobile: false});
    await this.send('Emulation.setEmulatedMedia',
                    {features: [{name: 'prefers-color-scheme', value: scheme}]});
    this.complaints = [];
    this.requests = [];
    this.url = pathToFileURL(path).href;
    await Promise.all(
        [this.expect('Page.loadEventFired'), this.send('Page.navigate', {url: this.url})]);
  }

  /**
   * @param {Function} code runs in the page
   * @param {...*} values its arguments
   */
  async run(code, ...values) {
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression: `(${code})(...${JSON.stringify(values)})`,
      returnByValue: true,
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  /** @param {string} selector @return {Promise<string[]>} */
  texts(selector) {
    return this.run(all => [...document.querySelectorAll(all)].map(node => node.textContent),
                    selector);
  }

  /**
   * Scrolls to an element.
   * @param {string} selector
   * @param {number[]} place in it, as shares of its width and height
   */
  locate(selector, place = [0.5, 0.5]) {
    return this.run(async (selector, [across, down]) => {
      const node = document.querySelector(selector);
      node.scrollIntoView({block: 'center'});
      // Input finds its target in the last frame that was drawn.
      await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
      const {x, y, width, height} = node.getBoundingClientRect();
      return {x: x + across * width, y: y + down * height};
    }, selector, place);
  }

  /**
   * @param {string} type
   * @param {Object} details
   */
  mouse(type, details) {
    return this.send('Input.dispatchMouseEvent', {type, button: 'left', clickCount: 1, ...details});
  }

  /**
   * @param {string} selector
   * @param {number[]=} place
   */
  async click(selector, place) {
    const point = await this.locate(selector, place);
    await this.mouse('mousePressed', point);
    await this.mouse('mouseReleased', point);
  }

  /**
   * @param {string} selector
   * @param {number[]} from
   * @param {number[]} to
   * @param {boolean=} withShift
   */
  async drag(selector, from, to, withShift) {
    const start = await this.locate(selector, from), end = await this.locate(selector, to);
    await this.mouse('mousePressed', start);
    await this.mouse('mouseMoved', {...end, buttons: 1, modifiers: withShift ? SHIFT : 0});
    await this.mouse('mouseReleased', end);
  }

  /**
   * @param {string} selector
   * @param {number} deltaY
   */
  async wheel(selector, deltaY) {
    await this.mouse('mouseWheel',
                     {...await this.locate(selector), button: 'none', deltaX: 0, deltaY});
    await this.locate(selector);
  }

  /**
   * @param {string} selector
   * @param {string} text
   */
  async type(selector, text) {
    await this.click(selector);
    await this.send('Input.insertText', {text});
  }

  /** @param {string} path of a PNG file */
  async screenshot(path) {
    fs.writeFileSync(path, (await this.send('Page.captureScreenshot')).data, 'base64');
  }

  async close() {
    const ended = once(this.child, 'exit');
    this.child.stdio[3].end();
    await ended;
    fs.rmSync(this.profile, {recursive: true, force: true, maxRetries: 10});
  }
}

module.exports = {Browser};
