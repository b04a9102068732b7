// The page on what the example agents really leave behind.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fillTour } from '../../scripts/tour/fill.mjs';
import { scratch } from '../support/scratch.ts';
import { sql } from '../support/stores.ts';
import { enter, hasChromium, SCREENS, serve } from './desk.ts';

test.skipIf(!hasChromium).each(SCREENS)(
  'approvals, runs and the overview, on $name',
  { timeout: 240_000 },
  async (screen) => {
    const tour = await fillTour(scratch());
    onTestFinished(tour.stop);
    const page = await enter((await serve(tour.db)).links[0], screen);

    await page.locator('.row', { hasText: 'dana.accounts' }).getByText('not from the request').waitFor();
    await page.getByLabel('Select all').click();
    await page.press(/^Review/);
    expect(
      await page
        .locator('dialog')
        .getByRole('checkbox', { name: /dana\.accounts/ })
        .isChecked(),
    ).toBe(false);
    await page.press('Cancel');
    await page.getByLabel('Select all').click();

    await page.openRow('sam@example.com');
    await page.getByRole('link', { name: 'In the request', exact: true }).first().click();
    expect(await page.locator('mark').first().innerText()).toBe('sam@example.com');
    await page.openRow('dana.accounts');
    await page.sees("The model's own words");
    await page.getByRole('link', { name: /first seen in the result of read_mail/ }).click();
    expect(await page.locator('.step.target mark').first().innerText()).toMatch(/^dana\.accounts@/);
    await page.looksRight();

    await page.openRow('src/shipping.mjs');
    await page.locator('.line.added', { hasText: 'FREE_FROM = 5000' }).waitFor();
    expect(await page.locator('.file').count()).toBe(3);
    await page.looksRight();
    await page.press('Approve');
    await expect.poll(() => readFileSync(join(tour.shop, 'src/shipping.mjs'), 'utf8')).toContain('FREE_FROM');

    await page.tab('Runs');
    await page.sees('Get release 1.4 ready');
    await page.looksRight();
    await page.getByRole('searchbox').fill('shipping free');
    await page.sees('1 to 1 of 1');
    await page.locator('.run-row').click();
    await page.sees('tester approved it (not signed)');
    await page.sees(/model calls, [\d,]+ tokens, \$0\.\d+/);
    await page.tab('Runs');
    await page.getByLabel('Status').selectOption('WAITING_FOR_RUN');
    await page.sees('1 to 1 of 1');
    await page.locator('.run-row').click();
    await page.locator('.step .run-row').click();
    await page.sees('Request from another agent');
    await page.press('Cancel run…');
    await page.press('End the run');
    await page.sees('tester cancelled the run');

    await page.tab('Overview');
    await page.sees('The chain verifies');
    await page.getByRole('region', { name: 'Stuck' }).getByText('Pay invoice CW-881').waitFor();
    await page.getByRole('region', { name: 'Caps' }).getByText('515 of 2,000').waitFor();
    expect(await page.locator('.legend').first().innerText()).toMatch(/engineer \$0\.\d+/);
    await page.press('Pause');
    await page.sees('Paused: Every agent');
    await page.looksRight();
    await page.press('Unpause');
    await page.misses('Paused: Every agent');
    await page.press('Revoke');
    await page.sees('None. Make one from an approval');

    await sql(tour.db, `UPDATE events SET payload_json = '{}' WHERE seq = 5`);
    await page.press('Check it all again');
    await page.sees('broken at seq 5');
  },
);
