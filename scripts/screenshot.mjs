// Makes docs/inbox.png, the README's picture: the tour's inbox on a desk and on a phone.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchChromium, startWeb } from './browser.mjs';
import { fillTour } from './tour/fill.mjs';

const HEIGHT = 760;

const folder = mkdtempSync(join(tmpdir(), 'agentrt-screenshot-'));
const tour = await fillTour(folder);
const [web, browser] = [await startWeb(tour.db), await launchChromium()];
try {
  const page = await browser.newPage();
  await page.goto(web.links[0]);
  await page.getByRole('navigation').waitFor();

  async function picture(width, colorScheme, approval) {
    await page.setViewportSize({ width, height: HEIGHT });
    await page.emulateMedia({ colorScheme });
    await page.getByRole('navigation').getByText('Inbox').click();
    await page.locator('.row > a', { hasText: approval }).click();
    await page.locator('.approval', { hasText: approval }).locator('.actions .primary:enabled').waitFor();
    await page.evaluate(() => document.querySelector('.rows').scrollTo(0, 0));
    await page.mouse.move(0, 0);
    return `<img src="data:image/png;base64,${(await page.screenshot()).toString('base64')}">`;
  }
  const pictures = [await picture(1280, 'light', 'src/shipping.mjs'), await picture(390, 'dark', 'dana.accounts')];

  const sheet = await browser.newPage({ viewport: { width: 1800, height: 900 } });
  const style =
    'body { display: inline-flex; gap: 20px; margin: 0 } img { border: 1px solid #8886; border-radius: 14px }';
  await sheet.setContent(`<style>${style}</style>${pictures.join('')}`);
  await sheet
    .locator('body')
    .screenshot({ path: join(import.meta.dirname, '../docs/inbox.png'), omitBackground: true });
} finally {
  await Promise.all([browser.close(), web.stop(), tour.stop()]);
  rmSync(folder, { recursive: true, force: true });
}
