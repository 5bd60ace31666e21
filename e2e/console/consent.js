// A customer follows a consent link, signs in, declines another, allows and revokes.
// Usage: node consent.js LINK UNWANTED_LINK CHROMIUM USER PASSWORD [SCREENSHOT_DIR]
import assert from 'node:assert/strict';
import axe from 'axe-core';
import { chromium } from 'playwright-core';

const [link, unwanted, executablePath, user, password, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
try {
  const context = await browser.newContext({ viewport: { width: 360, height: 740 } });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  /** @param {'link' | 'button'} role @param {string} name */
  const press = (role, name) => Promise.all([page.waitForEvent('load'), page.getByRole(role, { name }).click()]);

  await page.goto(link);
  const [site] = await Promise.all([context.waitForEvent('page'), page.getByRole('link', { name: 'Sign in' }).click()]);
  await site.locator('[name=user]').fill(user);
  await site.locator('[name=password]').fill(password);
  await Promise.all([site.waitForURL((url) => url.pathname !== '/login'), site.keyboard.press('Enter')]);

  // A script in the application's own pages gets nothing from it.
  const target = JSON.stringify(link);
  assert.equal(await site.evaluate(`fetch(${target}).then((answer) => answer.status)`), 403);
  const [opened] = await Promise.all([context.waitForEvent('page'), site.evaluate(`void (window.opened = open(${target}))`)]);
  await opened.getByRole('button', { name: 'Allow' }).waitFor();
  assert.equal(await site.evaluate('try { opened.document.forms.length } catch { 0 }'), 0);

  await page.bringToFront();
  await press('link', 'continue here');
  assert.equal(await page.locator('img').count(), 0);
  assert.equal(await page.evaluate('document.documentElement.scrollWidth > innerWidth'), false);
  if (screenshots) await page.screenshot({ path: `${screenshots}/consent-phone.png`, fullPage: true, caret: 'initial' });
  assert.deepEqual(faults, []);
  await page.evaluate(axe.source);
  assert.deepEqual(await page.evaluate('axe.run().then((found) => found.violations.map((v) => v.id))'), []);

  await page.goto(unwanted);
  await press('button', 'Decline');
  await page.getByText('given nothing').waitFor();
  await page.goto(link);
  await press('button', 'Allow');
  await press('link', 'your list of agents');
  await press('button', 'Revoke');
  await page.getByText('No agent can act for you').waitFor();
} finally {
  await browser.close();
}
