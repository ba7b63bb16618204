/** What pghush's own modules share. It is no API, and may change in any release. */
@NullMarked
package dev.pghush.core.internal;

import org.jspecify.annotations.NullMarked;
