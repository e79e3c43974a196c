/** A hash of the source, set by the build. */
declare const BUILD_ID: string;
