// An owner uses every page and button of the console, and cues the test's agent on stdout.
// Usage: node tour.js INVITATION CHROMIUM DISGUISE [SCREENSHOT_DIR]
import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import axe from 'axe-core';
import { chromium } from 'playwright-core';

const [invitation, executablePath, disguise, screenshots] = process.argv.slice(2);
const { origin } = new URL(invitation);
const input = createInterface({ input: process.stdin });
const answers = input[Symbol.asyncIterator]();

/** @param {{do: 'ask' | 'send' | 'look', amount?: string}} cue */
async function agent(cue) {
  console.log(JSON.stringify(cue));
  return String((await answers.next()).value);
}

const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
const phone = { width: 360, height: 740 };
const page = await browser.newPage({ viewport: phone });
page.setDefaultTimeout(60_000);
await page.addInitScript(axe.source);
const devtools = await page.context().newCDPSession(page);
await devtools.send('WebAuthn.enable');
await devtools.send('WebAuthn.addVirtualAuthenticator', {
  options: { protocol: 'ctap2', transport: 'internal', hasResidentKey: true, hasUserVerification: true, isUserVerified: true },
});

/** @type {string[]} */
const faults = [];
let signatures = 0;
devtools.on('WebAuthn.credentialAsserted', () => signatures++);
page.on('request', (request) => new URL(request.url()).origin === origin || faults.push(`a request to ${request.url()}`));
page.on('pageerror', (error) => faults.push(error.message));
page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));

/** @param {string} name */
const button = (name) => page.getByRole('button', { name, exact: true });
/** @param {string | RegExp} text */
const shows = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
/** @param {string | RegExp} name */
async function follow(name) {
  await Promise.all([page.waitForEvent('load'), page.getByRole('link', { name, exact: true }).first().press('Enter')]);
}
/** @param {string} name */
const press = (name) => Promise.all([page.waitForEvent('load'), button(name).press('Enter')]);

/**
 * Checks the page that is showing.
 * @param {string} name
 * @param {(string | RegExp)[]} texts
 */
async function inspect(name, ...texts) {
  for (const text of texts) await shows(text);
  const { violations } = /** @type {import('axe-core').AxeResults} */ (await page.evaluate('axe.run({resultTypes: ["violations"]})'));
  for (const { id, impact, nodes } of violations) {
    if (impact === 'serious' || impact === 'critical') faults.push(`${name}: ${id} at ${nodes[0].html}`);
  }
  if (await page.evaluate('document.documentElement.scrollWidth > innerWidth')) faults.push(`${name} scrolls sideways`);
  if ((await page.content()).includes('\u202e') || (await page.locator('main img').count())) faults.push(`${name} takes text for more`);
  if (!screenshots) return;
  await page.screenshot({ path: `${screenshots}/${name}-phone.png`, fullPage: true });
  await page.setViewportSize({ width: 1100, height: 800 });
  await page.screenshot({ path: `${screenshots}/${name}-desktop.png` });
  await page.setViewportSize(phone);
}

const revealed = disguise.replace('\u202e', 'U+202E');
const [memo] = disguise.split(' \u202e');

async function signIn() {
  await page.goto(invitation);
  await inspect('invitation');
  await press('Create passkey');
  await press('Sign out');
  await page.goto(`${origin}/sessions`);
  await inspect('sign-in');
  assert.doesNotMatch(await page.content(), /s_old/);
  await press('Sign in');
}

/**
 * @param {string} amount
 * @param {boolean} inspecting
 */
async function approveAndLoseTheAnswer(amount, inspecting) {
  await follow('Requests');
  await shows('Nothing is waiting');
  assert.equal(await agent({ do: 'ask', amount }), 'open');
  await page.getByRole('status').filter({ hasText: '1 request is waiting' }).waitFor();
  if (inspecting) await inspect('waiting', `${amount} USD`, memo);
  await follow(/transfer on/i);
  if (inspecting) await inspect('approval', revealed, memo);
  await press('Approve');
  assert.equal(await agent({ do: 'send' }), 'uncertain');
  await follow('Uncertain');
}

/** @param {string} finding */
async function settle(finding) {
  const before = signatures;
  await button(finding).click();
  await page.getByRole('alert').filter({ hasText: 'Write how you know' }).waitFor();
  await page.getByLabel('How do you know?').fill('Looked in the <b>ledger</b>');
  await press(finding);
  await shows('Nothing is uncertain');
  assert.equal(signatures, before + 1);
}

async function settling() {
  await approveAndLoseTheAnswer('25.00', true);
  await inspect('uncertain', '25.00', memo);
  await follow("The task's timeline");
  const timeline = page.url();
  await page.goBack();
  await settle('It went through');
  assert.equal(await agent({ do: 'look' }), 'done');
  await page.goto(timeline);
  await inspect('task', revealed, '25.00 USD', 'Looked in the <b>ledger</b>', '1 succeeded');
  const story = (await page.locator('.timeline h2').allTextContents()).join();
  assert.match(story, /approval: approved.*Saw .*Proposed.*decision.*Permit for.*Dispatched.*uncertain.*succeeded/);

  await approveAndLoseTheAnswer('30.00', false);
  await settle('It did not');
  assert.equal(await agent({ do: 'look' }), 'failed');
  await page.goto(timeline);
  assert.doesNotMatch(await page.locator('main').innerText(), /30\.00/, "another task's records stay out");
}

async function sites() {
  await follow('Sites');
  await follow('Budgets');
  await inspect('budgets', 'transfer amount for subject', /25(\.00)? of 2000(\.00)? used in the last 24h/);
  await follow('Sites');
  await follow('Published workflows');
  await inspect('workflows', 'needs approval', 'POST /transfers');
  await follow('Sites');
  await follow('Would have been refused');
  await inspect('rehearsal', 'POST /wire');
  await follow('Sites');
  const before = signatures;
  await press('Stop all agents');
  await inspect('sites', 'agents stopped');
  assert.equal(signatures, before);
  assert.match(await agent({ do: 'ask', amount: '1.00' }), /^refused/);
  await press('Resume agents');
  assert.equal(signatures, before + 1);
  assert.equal(await agent({ do: 'ask', amount: '1.00' }), 'open');
}

/**
 * Returns the sessions on every page of a search.
 * @param {string} text
 * @param {string} status
 */
async function search(text, status) {
  await page.getByRole('searchbox').fill(text);
  await page.getByLabel('Status').selectOption({ label: status });
  await press('Search');
  const found = await page.locator('.entry').allTextContents();
  while (await page.getByRole('link', { name: 'Older sessions' }).count()) {
    await follow('Older sessions');
    found.push(...(await page.locator('.entry').allTextContents()));
  }
  assert.equal(new Set(found).size, found.length);
  return found.length;
}

async function sessions() {
  await follow('Sessions');
  await inspect('sessions');
  assert.equal(await search('', 'any'), 62);
  assert.equal(await search('', 'expired'), 30);
  for (const text of [' user7 ', '192.0.2.7', 's_old7']) assert.equal(await search(text, 'any'), 1, text);
  assert.equal(await search('user7', 'closed'), 0);
  assert.equal(await search('%"<', 'any'), 0);
  assert.equal(await search('', 'live'), 2);
  await follow(/live/);
  await inspect('session', revealed, '1 succeeded', '1 failed', 'nothing dispatched');
  const before = signatures;
  await press('Terminate session');
  await shows('This session can do nothing more');
  assert.equal(signatures, before);
  assert.equal(await agent({ do: 'ask', amount: '2.00' }), 'refused terminated');
  await follow('All records');
  await inspect('records', 'session: live');
  await follow('Requests');
  await follow(/terminated/);
  await inspect('hold', 'Terminated in the console by');
  await press('Clear hold');
  await shows('Hold cleared');
}

async function agents() {
  await follow('Agents');
  await inspect('agents', `For ${revealed}: list_accounts`);
  const before = signatures;
  await press('Revoke delegation');
  await shows('No delegations in force');
  await press('Revoke');
  await shows('revoked');
  assert.equal(signatures, before);

  await page.getByLabel('Name, as people').fill(memo ?? '');
  const credentials = new Set();
  for (const name of ['Register', 'Rotate']) {
    await button(name).press('Enter');
    await inspect('credential', 'shown only now');
    const credential = await page.getByLabel('new credential').inputValue();
    assert.match(credential, /^hsa1\./);
    credentials.add(credential);
    await press('I have copied it');
    assert.equal(await page.getByLabel('new credential').inputValue(), '');
    assert.ok(!(await page.content()).includes(credential));
  }
  await inspect('agents-registered', memo ?? '');
  assert.equal(credentials.size, 2);
  assert.equal(signatures, before + 2);
}

try {
  await signIn();
  await settling();
  await sites();
  await sessions();
  await agents();
  await follow('People');
  await inspect('people');
  for (const [path, status] of Object.entries({ '/sessions/admin': 404, '/sessions/s_old7/tasks/none': 404, '/sessions?q=%00': 400, '/sessions/s_old7?before=x': 400 })) {
    assert.equal((await page.goto(origin + path))?.status(), status, path);
  }
  await inspect('problem');
  assert.deepEqual(faults, []);
} finally {
  input.close();
  await browser.close();
}
