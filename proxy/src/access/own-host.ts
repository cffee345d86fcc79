import { CALLBACK_PATH, SIGN_IN_PATH, SIGNED_IN_PATH, type SignInConfig } from '../../../shared/src/model/access.ts';
import type { Call } from '../call.ts';
import type { Message } from '../message.ts';
import { type FindPreview, returnLogin } from './callback.ts';
import { page } from './page.ts';
import { SignIn } from './sign-in.ts';

export interface OwnHostConfig {
  /** Its origin, as browsers see it. */
  url: string;
  /** A secret of the installation. */
  key: string;
  signIn?: SignInConfig;
}

/** The shared gate's own host: the one address that providers need to know. No preview's code runs on it. */
export class OwnHost {
  readonly url: string;
  readonly signIn: SignIn | undefined;
  readonly #find: FindPreview;

  constructor({ url, key, signIn }: OwnHostConfig, find: FindPreview) {
    this.url = url;
    this.signIn = signIn && new SignIn(signIn, url, key, find);
    this.#find = find;
  }

  async handle(call: Call): Promise<Message> {
    if (call.path === CALLBACK_PATH) return returnLogin(call, this.#find);
    if (this.signIn && call.path === SIGN_IN_PATH) return this.signIn.begin(call);
    if (this.signIn && call.path === SIGNED_IN_PATH) return this.signIn.finish(call);
    return page(404, 'There is nothing here', '<p>Open a preview by the link in its pull request.</p>');
  }
}
