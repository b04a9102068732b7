// Loaded only when a target is in Slack, since it brings in Slack's SDKs.
import { sha256 } from '../../core/index.ts';
import type { Targets } from '../keep-notifying.ts';
import type { Channel } from '../notice.ts';
import { SlackApi, type Place } from './api.ts';
import { messageFor } from './message.ts';
import { keepListening } from './socket.ts';
import { takeTap, tapIn } from './taps.ts';

export interface SlackSettings {
  readonly botToken: string;
  readonly apiUrl: string | undefined;
  /** Without these, a message has only its link. */
  readonly buttons: { readonly appToken: string; readonly key: string; readonly approvers: string } | undefined;
}

function placeIn(handle: string): Place {
  const [channel = '', ts = ''] = handle.split(' ');
  return { channel, ts };
}

function slackChannel(api: SlackApi, name: string, hasButtons: boolean): Channel {
  return {
    key: `slack ${sha256(name)}`,
    label: `Slack channel ${name}`,
    showsCall: true,
    async show(notice) {
      const { channel, ts } = await api.post(name, messageFor(notice, hasButtons));
      return `${channel} ${ts}`;
    },
    async update(notice, handle) {
      await api.update(placeIn(handle), messageFor(notice, hasButtons));
      return handle;
    },
    async withdraw(notice, handle) {
      if (handle === null) return;
      await (notice.approval ? api.update(placeIn(handle), messageFor(notice, false)) : api.delete(placeIn(handle)));
    },
  };
}

/** The channels share one connection, since Slack sends a tap down any of an app's. */
export function slackTargets(names: readonly string[], { botToken, apiUrl, buttons }: SlackSettings): Targets {
  const api = new SlackApi(botToken, apiUrl);
  return {
    channels: names.map((name) => slackChannel(api, name, buttons !== undefined)),
    listen:
      buttons &&
      ((store, origin, surroundings) =>
        keepListening({ appToken: buttons.appToken, apiUrl }, surroundings, async (payload) => {
          const tap = tapIn(payload);
          if (tap) await takeTap(tap, { ...buttons, store, api, origin, report: surroundings.report });
        })),
  };
}
