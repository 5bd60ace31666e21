// Prints an agent's key directory, and headers signed for a URL by the web-bot-auth package.
// Usage: node sign.js URL AGENT UNLISTED_AGENT
import { generateKeyPairSync } from 'node:crypto';
import { signatureHeaders } from 'web-bot-auth';
import { signerFromJWK } from 'web-bot-auth/crypto';

const [url, agent, unlisted] = process.argv.slice(2);
const ed25519 = generateKeyPairSync('ed25519');
const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
const stranger = generateKeyPairSync('ed25519');

/** @param {import('node:crypto').KeyObject} key */
const jwk = (key) => ({ ...key.export({ format: 'jwk' }), ...(key.asymmetricKeyType === 'rsa' && { alg: 'PS512' }) });

/**
 * @param {{key?: import('node:crypto').KeyObject, named?: string, age?: number, target?: string}} change
 */
async function signed({ key = ed25519.privateKey, named = `"${agent}"`, age = 0, target = url }) {
  /** @type {Record<string, string>} */
  const headers = named ? { 'Signature-Agent': named } : {};
  const created = new Date(Date.now() - age);
  const expires = new Date(created.getTime() + 300_000);
  const request = new Request(target, { method: 'POST', headers });
  return { ...headers, ...(await signatureHeaders(request, await signerFromJWK(jwk(key)), { created, expires })) };
}

const cases = {
  ed25519: await signed({}),
  rsa: await signed({ key: rsa.privateKey }),
  dictionary: await signed({ named: `sig1="${agent}"` }),
  unnamed: await signed({ named: '' }),
  expired: await signed({ age: 301_000 }),
  future: await signed({ age: -3_600_000 }),
  stranger: await signed({ key: stranger.privateKey }),
  forged: { ...(await signed({})), Signature: (await signed({ key: stranger.privateKey })).Signature },
  elsewhere: await signed({ target: 'https://elsewhere.example/' }),
  unlisted: await signed({ named: `"${unlisted}"` }),
};
console.log(JSON.stringify({ directory: { keys: [jwk(ed25519.publicKey), jwk(rsa.publicKey)] }, cases }));
