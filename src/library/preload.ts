// Loaded into each Node program under a broker, through NODE_OPTIONS.
import { routeThrough, wayInEnvironment } from './route.js';

const way = wayInEnvironment();
if (way) routeThrough(way);
