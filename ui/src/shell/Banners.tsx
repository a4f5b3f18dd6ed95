import { attempt, Button, Notice } from '../controls';
import { Prose } from '../forms/Prose';
import { ServerBanner } from '../server/ServerBanner';
import { useLive, useSession } from '../session/context';
import { acceptOutsideEdit } from '../session/edit';
import { showView, useFlow } from '../session/flow';
import { openPanel } from '../state/preferences';

/** What holds up the whole flow. */
export function Banners() {
  const session = useSession();
  const fileError = useFlow((view) => view.file_error);
  const failed = useLive((live) => live.storage?.failed);
  const paused = useLive((live) => live.storage?.paused);

  const restore = (
    <Button
      small
      title="The other text is kept beside the file, with .rejected added to its name."
      onClick={() => attempt(session.api.postFlowRestore().then((view) => showView(session, view)))}
    >
      Restore the file
    </Button>
  );
  const review = (fileError?.code === 'would-orphan' || fileError?.code === 'needs-consent') && (
    <Button small onClick={() => attempt(acceptOutsideEdit(session))}>
      Take it up…
    </Button>
  );
  const toStorage = (
    <Button viewing small onClick={() => openPanel('storage')}>
      Show storage
    </Button>
  );
  return (
    <div className="shell-banners">
      <ServerBanner />
      {fileError && (
        <Notice
          tone="danger"
          actions={
            <>
              {review}
              {restore}
            </>
          }
        >
          <b>The flow file was changed outside Leat, and cannot be used.</b> The flow runs on as it was. Mend the file
          or restore it to go on editing.
          <p>
            {fileError.line !== null && <b>Line {fileError.line}: </b>}
            <Prose>{fileError.message}</Prose>
          </p>
        </Notice>
      )}
      {(failed ?? paused) && (
        <Notice tone={failed ? 'danger' : 'warning'} actions={toStorage}>
          {failed ?? paused}
        </Notice>
      )}
    </div>
  );
}
