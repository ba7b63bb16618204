/** What several of the program's packages share. It is no API. */
@NullMarked
package dev.pghush.server.internal;

import org.jspecify.annotations.NullMarked;
