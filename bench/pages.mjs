// Timing the web inbox's pages in a browser.

/** Resolves to the time at which the page has drawn a frame that holds `selector`, or with `isGone` lacks it. */
export const drawn = (page, selector, isGone = false) =>
  page.evaluate(
    ([selector, isGone]) =>
      new Promise((resolve) => {
        const look = () =>
          Boolean(document.querySelector(selector)) !== isGone && requestAnimationFrame(() => resolve(Date.now()));
        new MutationObserver(look).observe(document, { childList: true, subtree: true, attributes: true });
        look();
      }),
    [selector, isGone],
  );

export async function signedIn(browser, web) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  await page.goto(web.links[0]);
  await drawn(page, '.row');
  await page.close();
  return context;
}

/** From the start of a new tab's navigation until it shows the list, and the first approval with its buttons. */
export async function loadMs(context, { origin }, place = '', selector = '.approval .actions') {
  const page = await context.newPage();
  await page.goto(`${origin}/#/${place}`, { waitUntil: 'commit' });
  const ms = (await drawn(page, selector)) - (await page.evaluate(() => performance.timeOrigin));
  await page.close();
  return ms;
}
