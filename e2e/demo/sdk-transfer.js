// Does the transfer with the official MCP SDK, while an owner approves in a browser of their own.
// Usage: node sdk-transfer.js READY_JSON CHROMIUM [SCREENSHOT_DIR]
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { chromium } from 'playwright-core';

/**
 * @typedef {{site: string, console: string, upstream: string, invite: string,
 *   mcp: {command: string, args: string[], env: Record<string, string>}}} Ready
 * @typedef {{status: string, code?: string, session: string, steps: object[],
 *   observation: {id: string}, approval?: {url: string}}} Result
 */

const [readyJSON, executablePath, screenshots] = process.argv.slice(2);
/** @type {Ready} */
const ready = JSON.parse(readyJSON);

const agent = new Client({ name: 'sdk-transfer', version: '1' });
await agent.connect(new StdioClientTransport(ready.mcp));
const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });

let calls = 0;
let textBytes = 0;

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 */
async function call(name, args) {
  const result = await agent.callTool({ name, arguments: args });
  calls++;
  for (const part of /** @type {{text: string}[]} */ (result.content)) textBytes += Buffer.byteLength(part.text);
  return /** @type {Result} */ (result.structuredContent);
}

async function ledger() {
  const response = await fetch(`${ready.upstream}/_staging/ledger`);
  const { transfers } = /** @type {{transfers: Record<string, string>[]}} */ (await response.json());
  return transfers.map(({ from, to, amount, memo }) => ({ from, to, amount, memo }));
}

async function personWithAuthenticator() {
  const page = await browser.newPage({ viewport: { width: 390, height: 844 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('WebAuthn.enable');
  await devtools.send('WebAuthn.addVirtualAuthenticator', {
    options: { protocol: 'ctap2', transport: 'internal', hasResidentKey: true, hasUserVerification: true, isUserVerified: true },
  });
  return page;
}

/**
 * @param {import('playwright-core').Page} page
 * @param {string} name
 */
const button = (page, name) => page.getByRole('button', { name, exact: true });

try {
  assert.ok(Buffer.byteLength(JSON.stringify(await agent.listTools())) < 8000, 'tools/list is under 8 kB');
  const owner = await personWithAuthenticator();
  await owner.goto(ready.invite);
  await button(owner, 'Create passkey').click();
  await owner.waitForURL((url) => url.href !== ready.invite);
  await owner.context().clearCookies();

  const inputs = { from: 'checking', to: 'savings', amount: '25.00', memo: 'Rainy day' };
  const { session } = await call('open_site', {});
  const start = { session, workflow: 'transfer', goal: 'Save for a rainy day', inputs };
  const task = await call('start_task', start);
  const link = task.approval?.url ?? assert.fail('the transfer asks for approval');

  const stranger = await personWithAuthenticator();
  await stranger.goto(link);
  assert.doesNotMatch(await stranger.content(), /25\.00|Rainy day|rainy day/, 'the link alone shows no terms');
  assert.equal(await button(stranger, 'Approve').count(), 0);
  await stranger.getByLabel('Invitation link').fill(link);
  await button(stranger, 'Create passkey').click();
  await stranger.getByRole('alert').filter({ hasText: /invitation/i }).waitFor();

  await owner.goto(link);
  await button(owner, 'Sign in').click();
  await owner.getByText('25.00 USD').waitFor();
  if (screenshots) await owner.screenshot({ path: `${screenshots}/approval.png`, fullPage: true });
  const decision = call('await_decision', { session });
  await button(owner, 'Approve').click();
  const approved = await decision;
  assert.equal(approved.status, 'approved');

  /** @param {Result} seen */
  const propose = (seen) => call('propose', { session, observation: seen.observation.id, explanation: 'As asked.', steps: task.steps });
  const done = await propose(approved);
  assert.equal(done.status, 'done');
  assert.deepEqual(await ledger(), [inputs]);
  assert.equal(calls, 4);
  assert.ok(textBytes < 3000, `${textBytes} bytes of text are under 3 kB`);
  console.log(`${calls} tool calls, ${textBytes} bytes of text`);

  assert.equal((await propose(done)).status, 'refused', 'proposing again');
  const tooMuch = await call('start_task', { ...start, inputs: { ...inputs, amount: '500.01' } });
  assert.deepEqual([tooMuch.status, tooMuch.code, tooMuch.approval], ['refused', 'invalid_input', undefined]);
  const early = await propose(await call('start_task', { ...start, inputs: { ...inputs, amount: 30 } }));
  assert.deepEqual([early.status, early.code], ['refused', 'approval_required']);
  assert.deepEqual(await ledger(), [inputs]);
} finally {
  await Promise.all([agent.close(), browser.close()]);
}
