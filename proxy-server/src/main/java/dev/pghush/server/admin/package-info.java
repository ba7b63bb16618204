/** The HTTP routes: metrics, probes, the page and its API. */
@NullMarked
package dev.pghush.server.admin;

import org.jspecify.annotations.NullMarked;
