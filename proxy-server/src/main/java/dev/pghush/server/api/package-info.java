/** The admin API's types, which the proxy writes and the commands read, and the pure functions that merge them. */
@NullMarked
package dev.pghush.server.api;

import org.jspecify.annotations.NullMarked;
