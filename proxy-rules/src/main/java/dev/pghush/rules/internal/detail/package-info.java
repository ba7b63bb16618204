/** What attribution tells of one site beyond its counts. This is no API. */
@NullMarked
package dev.pghush.rules.internal.detail;

import org.jspecify.annotations.NullMarked;
