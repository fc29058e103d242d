/** What an envoy must know of the swarm before it has loaded any of it. */

/** The signed document that carries an envoy's orders. */
export const ORDERS_DOCUMENT = "swarm orders";

export const SWARM_PORT = 1531;

/** The name under which git runs the envoy's executable for a `gitback://` URL. */
export const REMOTE_HELPER = "git-remote-gitback";
