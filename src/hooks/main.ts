// `tvault hook AGENT` runs twice for each tool call, so the launcher starts it here, without the command line's parser.
import { folderFrom } from '../vault/folder.js';
import { answerEvent } from './index.js';

void answerEvent(process.argv[3]!, folderFrom(process.env.TVAULT_DIR || undefined));
